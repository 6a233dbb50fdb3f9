"""What a kernel can ask about its launch, and what it can require of it."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from globargs.checks.answers import Answer, exactly
from globargs.checks.cases.conversions import rounded
from globargs.checks.cases.groups import SETTINGS
from globargs.checks.cases.precise import widened
from globargs.checks.code import Case, Code, Setting
from globargs.checks.types import BOOL, F32, FLOATS, I32, I64, Array, Type

_SOLID = Setting((12, 6, 4), (6, 3, 2))
_MODES = ("LocalSize 64 1 1", "LocalSizeHint 64 1 1", "VecTypeHint 5")
_BY_ID = ("LocalSizeId %i32_64 %i32_1 %i32_1", "LocalSizeHintId %i32_64 %i32_1 %i32_1")
_LEAVING = 16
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
    # A grid of its own keeps other cases out of the kernel.
    yield Case("OpReturn before a barrier", _early_return, Setting((192,)))
    for name in _LANE_MASKS:
        yield Case(f"BuiltIn Subgroup{name}Mask", partial(_lane_mask, name), SETTINGS["subgroup"])
    for write, modes in (
        (_reversal, _MODES),
        (_sized_by_id, _BY_ID),
        (_unfused, ["ContractionOff"]),
    ):
        for mode in modes:
            yield Case(f"OpExecutionMode {mode.split()[0]}", write, Setting(modes=(mode,)))
    for name in "DenormPreserve", "RoundingModeRTE", "RoundingModeRTZ", "SignedZeroInfNanPreserve":
        for type_ in FLOATS:
            setting = Setting(modes=(f"{name} {type_.bits}",))
            yield Case(f"OpExecutionMode {name} {type_.name}", partial(_mode, name, type_), setting)


def wide_blocks() -> Iterator[Case]:
    for block in (1024,), (600,), (32, 32):
        name = f"a block of {' by '.join(map(str, block))}"
        yield Case(name, _reversal, Setting(block, block))


def managed_memory() -> Iterator[Case]:
    for kind, function in ("Shared", "hipMallocManaged"), ("Host", "hipHostMalloc"):
        yield Case(f"memory as from {function}", _increment, Setting((4096,), managed=kind))


def _increment(code: Code) -> None:
    (numbers,) = code.samples(I32)
    column = code.column(I32, numbers)
    own = code.step(code.start(column), code.item)
    code.do("Store", own, code.op("IAdd", I32, code.op("Load", I32, own), code.word(1)))
    code.expect(column, numbers + 1)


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


def _early_return(code: Code) -> None:
    """Only the middle of the block stays, and it turns its values round, twice."""
    (value, numbers), first = code.sample(I32), code.local(I32, code.block)
    leave, stay = code.names(2)
    past_start = code.op("ISub", I64, code.local_item, code.number(I64, _LEAVING))
    stays = code.op("ULessThan", BOOL, past_start, code.number(I64, code.block - 2 * _LEAVING))
    code.do("BranchConditional", stays, stay, leave)
    code.begin(leave)
    code.do("Return")
    code.begin(stay)
    other = code.op("ISub", I64, code.number(I64, code.block - 1), code.local_item)
    for _ in range(2):
        code.do("Store", code.step(first, code.local_item), value)
        code.barrier()
        value = code.op("Load", I32, code.step(first, other))
        code.barrier()
    place = np.arange(code.items)[:, None] % code.block
    code.expect(value, exactly(numbers, free=(place < _LEAVING) | (place >= code.block - _LEAVING)))


def _sized_by_id(code: Code) -> None:
    for size in code.block, 1:
        code.word(size)
    _reversal(code)


def _mode(name: str, type_: Type, code: Code) -> None:
    code.require(name, "SPV_KHR_float_controls")
    a, b = code.random.uniform(1, 2, (2, code.items, 1)).astype(type_.dtype)
    if name == "DenormPreserve":
        a *= np.finfo(a.dtype).tiny / 8
    exact = widened(a) * b
    wanted = rounded(exact, type_, "RTZ") if name.endswith("RTZ") else a * b
    code.expect(code.op("FMul", type_, code.given(type_, a), code.given(type_, b)), wanted)


def _unfused(code: Code) -> None:
    a, b = code.random.standard_normal((2, code.items, 1)).astype(np.float32)
    product = code.op("FMul", F32, code.given(F32, a), code.given(F32, b))
    code.expect(code.op("FSub", F32, product, code.given(F32, a * b)), np.array(0))
