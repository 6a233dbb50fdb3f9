"""What a kernel can ask about its launch, and what it can require of it."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from globargs.checks.answers import Answer, exactly
from globargs.checks.cases.groups import SETTINGS
from globargs.checks.code import Case, Code, Setting
from globargs.checks.types import F32, I32, I64, Array

_SOLID = Setting((12, 6, 4), (6, 3, 2))
_MODES = ("LocalSize 64 1 1", "LocalSizeHint 64 1 1", "VecTypeHint 5", "ContractionOff")
_LANE_MASKS = {
    "Eq": np.equal,
    "Ge": np.greater_equal,
    "Gt": np.greater,
    "Le": np.less_equal,
    "Lt": np.less,
}


def cases() -> Iterator[Case]:
    yield Case("BuiltIn ids and sizes", _ids, _SOLID)
    for span, setting in SETTINGS.items():
        yield Case(f"BuiltIn subgroup ids in {span}", _subgroup_ids, setting)
    for name in _LANE_MASKS:
        yield Case(f"BuiltIn Subgroup{name}Mask", partial(_lane_mask, name), SETTINGS["subgroup"])
    for mode in _MODES:
        write = _unfused if mode == "ContractionOff" else _reversal
        yield Case(f"OpExecutionMode {mode}", write, Setting(modes=(mode,)))


def wide_blocks() -> Iterator[Case]:
    for block in (1024,), (600,), (32, 32):
        name = f"a block of {' by '.join(map(str, block))}"
        yield Case(name, _reversal, Setting(block, block))


def _ids(code: Code) -> None:
    grid, block = np.array(_SOLID.grid), np.array(_SOLID.block)
    items = np.arange(code.items)
    ids = np.column_stack(np.unravel_index(items, _SOLID.grid, order="F"))
    for name, wanted in {
        "GlobalInvocationId": ids,
        "LocalInvocationId": ids % block,
        "WorkgroupId": ids // block,
        "GlobalSize": grid,
        "WorkgroupSize": block,
        "EnqueuedWorkgroupSize": block,
        "NumWorkgroups": grid // block,
        "GlobalOffset": np.zeros(3),
    }.items():
        code.expect(code.built_in(name, I64.times(3)), wanted)
    local = np.ravel_multi_index(tuple((ids % block).T), _SOLID.block, order="F")
    code.expect(code.built_in("LocalInvocationIndex", I64), local[:, None])
    code.expect(code.built_in("GlobalLinearId", I64), items[:, None])
    code.expect(code.built_in("WorkDim", I32), np.array(3))


def _subgroup_ids(code: Code) -> None:
    code.require("Groups")
    widths = code.record(code.built_in("SubgroupMaxSize", I32))
    if code.case.setting.modes:
        code.expect(widths, np.array(32))
    place = np.arange(code.items)[:, None] % code.block

    def answer(name: str, memory: bytes) -> Answer:
        width = widths.read(memory).astype(int)
        wanted: dict[str, Array] = {
            "SubgroupLocalInvocationId": place % width,
            "SubgroupId": place // width,
            "SubgroupSize": np.minimum(width, code.block - place // width * width),
        }
        return exactly(wanted.get(name, -(-code.block // width)))

    for name in (
        *("SubgroupLocalInvocationId", "SubgroupId", "SubgroupSize"),
        *("NumSubgroups", "NumEnqueuedSubgroups"),
    ):
        code.expect_later(code.built_in(name, I32), partial(answer, name))


def _lane_mask(name: str, code: Code) -> None:
    code.require("GroupNonUniformBallot")
    widths = code.record(code.built_in("SubgroupMaxSize", I32))

    def answer(memory: bytes) -> Answer:
        width, others = widths.read(memory), np.arange(128)
        bits = _LANE_MASKS[name](others, np.arange(code.items)[:, None] % width) & (others < width)
        return exactly(np.packbits(bits, axis=1, bitorder="little").view(np.uint32))

    code.expect_later(code.built_in(f"Subgroup{name}Mask", I32.times(4)), answer)


def _reversal(code: Code) -> None:
    """Through local memory, so that the whole block has to meet."""
    value, numbers = code.sample(I32)
    first = code.local(I32, code.block)
    code.do("Store", code.step(first, code.local_item), value)
    code.barrier()
    other = code.op("ISub", I64, code.number(I64, code.block - 1), code.local_item)
    wanted = numbers.reshape(-1, code.block)[:, ::-1].reshape(-1, 1)
    code.expect(code.op("Load", I32, code.step(first, other)), wanted)


def _unfused(code: Code) -> None:
    a, b = code.random.standard_normal((2, code.items, 1)).astype(np.float32)
    product = code.op("FMul", F32, code.given(F32, a), code.given(F32, b))
    code.expect(code.op("FSub", F32, product, code.given(F32, a * b)), np.array(0))
