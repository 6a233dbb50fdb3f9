"""Joining cases into one kernel, since each module and each kernel costs more than a case does."""

import itertools
from collections.abc import Iterable, Iterator, Sequence

from globargs.checks import types
from globargs.checks.assembler import assemble
from globargs.checks.code import Case, Code, Value
from globargs.checks.device import Job
from globargs.checks.types import I8, I64, VOID

_MOST_COST = 40
_MOST_LOCAL_BYTES = 16384
_CAPABILITIES = (
    *("Addresses", "Linkage", "Kernel", "GenericPointer", "Vector16"),
    *("Int8", "Int16", "Int64", "Float16", "Float64"),
)
_SPACES = ("global", "constant")


def batches(codes: Iterable[Code]) -> Iterator[list[Code]]:
    batch: list[Code] = []
    for code in codes:
        if batch and not _fit([*batch, code]):
            yield batch
            batch = []
        batch.append(code)
    if batch:
        yield batch


def _fit(codes: Sequence[Code]) -> bool:
    return (
        codes[0].case.setting == codes[-1].case.setting
        and sum(code.cost for code in codes) <= _MOST_COST
        and sum(code.local_bytes for code in codes) <= _MOST_LOCAL_BYTES
        and sum(bool(code.prints) for code in codes) <= 1
    )


def offsets(codes: Sequence[Code]) -> list[int]:
    """Where each case's part of the buffer starts, and where the last ends."""
    return [0, *itertools.accumulate(len(code.memory) for code in codes)]


def job(codes: Sequence[Code]) -> Job:
    setting = codes[0].case.setting
    memory = b"".join(code.memory for code in codes)
    module = assemble(assembly(codes), setting.version)
    return Job(module, memory, setting.grid, setting.block, setting.managed)


def assembly(codes: Sequence[Code]) -> str:
    frame, setting = _frame(codes), codes[0].case.setting

    def section(name: str) -> list[str]:
        return [
            line.replace("%.", f"%case{number}_")
            for number, code in enumerate((frame, *codes))
            for line in getattr(code, name)
        ]

    declarations = dict.fromkeys(section("declarations"))
    variables = [line.split() for line in declarations if " = OpVariable " in line]
    interface = [words[0] for words in variables if setting.version >= 4 or "Input" in words]
    pointers = [types.pointer(space, I8) for space in _SPACES]
    lines = [
        *sorted(set(section("headings"))),
        '%std = OpExtInstImport "OpenCL.std"',
        "OpMemoryModel Physical64 OpenCL",
        " ".join(['OpEntryPoint Kernel %k "k"', *interface]),
        *(f"OpExecutionMode{'Id' * ('%' in mode)} %k {mode}" for mode in setting.modes),
        *section("notes"),
        *dict.fromkeys(section("annotations")),
        *declarations,
        *section("functions"),
        f"%k = OpFunction {VOID} None {types.function(VOID, *pointers)}",
        *(f"%{s} = OpFunctionParameter {p}" for s, p in zip(_SPACES, pointers, strict=True)),
        "%entry = OpLabel",
        *section("variables"),
        *section("body"),
        "OpReturn",
        "OpFunctionEnd",
    ]
    return "\n".join(lines) + "\n"


def _frame(codes: Sequence[Code]) -> Code:
    """The start of the kernel, which defines what `Code` takes for given."""
    setting = codes[0].case.setting
    code = Code(Case("", lambda _: None, setting), 0)
    for capability in _CAPABILITIES:
        code.require(capability)
    if any(mode.startswith("SubgroupSize") for mode in setting.modes):
        code.require("SubgroupDispatch")
    code.use(types.function(VOID, *(types.pointer(space, I8) for space in _SPACES)))
    for name, built_in, sizes in (
        (code.item, "GlobalInvocationId", setting.grid),
        (code.local_item, "LocalInvocationId", setting.block),
    ):
        code.body.append(f"{name} = OpCopyObject {I64} {_linear(code, built_in, sizes)}")
    for number, offset in enumerate(offsets(codes)[:-1], 1):
        for space in _SPACES:
            code.body.append(
                f"%case{number}_{space} = OpInBoundsPtrAccessChain {types.pointer(space, I8)} "
                f"%{space} {code.number(I64, offset)}"
            )
    return code


def _linear(code: Code, built_in: str, sizes: Sequence[int]) -> Value:
    place = code.built_in(built_in, I64.times(3))
    number = code.op("CompositeExtract", I64, place, len(sizes) - 1)
    for axis in reversed(range(len(sizes) - 1)):
        before = code.op("IMul", I64, number, code.number(I64, sizes[axis]))
        number = code.op("IAdd", I64, before, code.op("CompositeExtract", I64, place, axis))
    return number
