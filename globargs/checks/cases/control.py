"""Branches, loops and calls, and what only describes a module."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from globargs.checks import types
from globargs.checks.answers import near
from globargs.checks.cases.memory import READABLE, Place, holding
from globargs.checks.cases.shapes import both, scalars
from globargs.checks.code import Case, Code, Setting, Value
from globargs.checks.types import BOOL, F32, I8, I32, I64, INTEGERS, NUMBERS, VOID, Type

_LOOP_CONTROLS = ("None", "Unroll", "DontUnroll", "PartialCount 2")
# Its OpSource would make the other cases of a kernel OpenCL C, of which less is promised.
_ALONE = Setting((64,))
_GRAPHS, _BLOCKS, _STEPS = 8, 7, 20
_ATTRIBUTES = ("NoAlias", "NoCapture", "NoWrite")
_PARAMETER_DECORATIONS = ("Restrict", "Volatile", "Alignment 4", "MaxByteOffset 4")


def cases() -> Iterator[Case]:
    yield from both("Phi", (*NUMBERS, BOOL), _phi)
    yield from scalars("Switch", INTEGERS, _switch)
    for control in _LOOP_CONTROLS:
        yield Case(f"OpLoopMerge {control}", partial(_loop, control))
    yield Case("OpBranch into the middle of a loop", _irreducible)
    for number in range(_GRAPHS):
        yield Case(f"OpBranchConditional in random graph {number}", _random_graph)
    yield from both("FunctionCall", (*NUMBERS, BOOL), _call)
    for space in READABLE:
        yield Case(f"OpFunctionCall with a pointer to {space}", partial(_call_with_pointer, space))
    yield Case("OpFunctionCall with a struct by value", _by_value)
    yield Case("OpUnreachable", _unreachable)
    yield Case("OpLifetimeStart", _lifetime)
    yield from scalars("ExpectKHR", (*INTEGERS, BOOL), _expectation)
    yield Case("OpDecorate NoSignedWrap", _no_wrap)
    yield Case("OpDecorate FPFastMathMode", _fast_math)
    yield Case("OpDecorateId", _alignment_by_id)
    yield Case("OpGroupDecorate", _decoration_group)
    yield Case("OpLine", _remarks, _ALONE)


def _phi(code: Code, type_: Type) -> None:
    choice, is_first = code.sample(BOOL)
    *sides, after = code.names(3)
    code.do("SelectionMerge", after, "None")
    code.do("BranchConditional", choice, *sides)
    edges: list[object] = []
    numbers = []
    for side in sides:
        code.begin(side)
        value, own = code.sample(type_)
        edges += value, side
        numbers.append(own)
        code.do("Branch", after)
    code.begin(after)
    code.expect(code.op("Phi", type_, *edges), np.where(is_first, *numbers))


def _switch(code: Code, type_: Type) -> None:
    """The first case falls through to the second."""
    keys = np.array([0, 1, 1 << type_.bits - 1, (1 << type_.bits) - 1, 7], type_.dtype)
    chosen = code.random.integers(0, len(keys), (code.items, 1))
    *labels, after = code.names(len(keys) + 1)
    total = code.private(I32, code.word(0))
    targets = [part for pair in zip(keys[:-1], labels, strict=False) for part in pair]
    code.do("Switch", code.given(type_, keys[chosen]), labels[-1], *targets)
    for number, label in enumerate(labels):
        code.begin(label)
        _add(code, total, code.word(1 << number))
        code.do("Branch", after if number else labels[1])
    code.begin(after)
    code.expect(code.op("Load", I32, total), np.where(chosen == 0, 3, 1 << chosen))


def _add(code: Code, total: Value, amount: Value) -> Value:
    new = code.op("IAdd", I32, code.op("Load", I32, total), amount)
    code.do("Store", total, new)
    return new


def _loop(control: str, code: Code) -> None:
    """Each work-item leaves it at its own time, by one of two ways."""
    (limit, limits), (stop, stops) = code.below(9), code.below(9)
    before, top, body, latch, after, following = code.names(6)
    total = code.private(I32, code.word(0))
    code.go_to(before)
    code.go_to(top)
    count = code.op("Phi", I32, code.word(0), before, following, latch)
    goes_on = code.op("ULessThan", BOOL, count, limit)
    code.do("LoopMerge", after, latch, control)
    code.do("BranchConditional", goes_on, body, after)
    code.begin(body)
    code.do("BranchConditional", code.op("IEqual", BOOL, count, stop), after, latch)
    code.begin(latch)
    _add(code, total, count)
    code.body.append(f"{following} = OpIAdd {I32} {count} {code.word(1)}")
    code.do("Branch", top)
    code.begin(after)
    turns = np.minimum(limits, stops)
    code.expect(count, turns)
    code.expect(code.op("Load", I32, total), turns * (turns - 1) // 2)


def _irreducible(code: Code) -> None:
    choice, is_whole = code.sample(BOOL)
    first, second, after = code.names(3)
    total = code.private(I32, code.word(0))
    code.do("BranchConditional", choice, first, second)
    code.begin(first)
    _add(code, total, code.word(10))
    code.go_to(second)
    goes_on = code.op("ULessThan", BOOL, _add(code, total, code.word(1)), code.hidden(I32, 30))
    code.do("BranchConditional", goes_on, first, after)
    code.begin(after)
    code.expect(code.op("Load", I32, total), np.where(is_whole, 33, 34))


def _random_graph(code: Code) -> None:
    """Each block uses up a bit of the input to choose the next. Loops overlap at random."""
    route, routes = code.below(1 << _STEPS)
    route = code.op("BitwiseOr", I32, route, code.word(1 << _STEPS))
    jumps = code.random.integers(0, _BLOCKS, _BLOCKS)
    before, after = code.names(2)
    tops, ends, rests, totals = (code.names(_BLOCKS) for _ in range(4))
    code.go_to(before)
    code.do("Branch", tops[0])
    for block in range(_BLOCKS):
        sources = sorted({(block - 1) % _BLOCKS, *np.flatnonzero(jumps == block)})
        code.begin(tops[block])
        rest, total = (
            code.op(
                "Phi",
                I32,
                *[first, before] * (block == 0),
                *(f"{ids[s]} {ends[s]}" for s in sources),
            )
            for first, ids in ((route, rests), (code.word(0), totals))
        )
        tripled = code.op("IMul", I32, total, code.word(3))
        code.body.append(f"{totals[block]} = OpIAdd {I32} {tripled} {code.word(block)}")
        code.body.append(f"{rests[block]} = OpShiftRightLogical {I32} {rest} {code.word(1)}")
        code.do("BranchConditional", code.equals(rest, 1), after, ends[block])
        code.begin(ends[block])
        is_odd = code.equals(code.op("BitwiseAnd", I32, rest, code.word(1)), 1)
        code.do("BranchConditional", is_odd, tops[jumps[block]], tops[(block + 1) % _BLOCKS])
    code.begin(after)
    place, wanted = np.zeros_like(routes), np.zeros_like(routes)
    for step in range(_STEPS + 1):
        wanted = 3 * wanted + place
        place = np.where(routes >> step & 1, jumps[place], (place + 1) % _BLOCKS)
    code.expect(code.op("Phi", I32, *map(" ".join, zip(totals, tops, strict=True))), wanted)
    code.cost = 5


def _call(code: Code, type_: Type) -> None:
    """The callee returns early for some work-items."""
    control = code.random.choice(["None", "Inline", "DontInline", "Pure", "Const"])
    with code.function(type_, BOOL, type_, type_, control=control) as (callee, choice, *values):
        if type_ == I8:
            code.decorate(values[0], "FuncParamAttr", "Zext")
            code.decorate(values[1], "FuncParamAttr", "Sext")
        sides = code.names(2)
        code.do("BranchConditional", choice, *sides)
        for side, value in zip(sides, values, strict=True):
            code.begin(side)
            code.do("ReturnValue", value)
    (choice, is_first), (first, a), (second, b) = map(code.sample, (BOOL, type_, type_))
    code.expect(code.call(callee, choice, first, second), np.where(is_first, a, b))


def _call_with_pointer(space: str, code: Code) -> None:
    with code.function(I32, types.pointer(space, I32), control="DontInline") as (callee, pointer):
        for decoration in (*(f"FuncParamAttr {a}" for a in _ATTRIBUTES), *_PARAMETER_DECORATIONS):
            code.decorate(pointer, decoration)
        code.do("ReturnValue", code.op("Load", I32, pointer))
    (numbers,) = code.samples(I32)
    code.expect(code.call(callee, holding(code, space, I32, numbers)), numbers)


def _by_value(code: Code) -> None:
    """The callee changes its copy, and returns it through a pointer."""
    pair = types.struct(I8, I32)
    pointer = types.pointer("private", pair)

    def member(whole: Value) -> Value:
        return code.op("InBoundsAccessChain", types.pointer("private", I32), whole, code.word(1))

    with code.function(VOID, pointer, pointer) as (callee, returned, copy):
        code.decorate(returned, "FuncParamAttr", "Sret")
        code.decorate(copy, "FuncParamAttr", "ByVal")
        code.do("Store", member(returned), _add(code, member(copy), code.word(1)))
        code.do("Return")
    (value, numbers), original, result = code.below(1000), code.private(pair), code.private(pair)
    code.do("Store", member(original), value)
    code.call(callee, result, original)
    code.expect(code.op("Load", I32, member(result)), numbers + 1)
    code.expect(code.op("Load", I32, member(original)), numbers)


def _unreachable(code: Code) -> None:
    value, numbers = code.below(5)
    never, after = code.names(2)
    code.do("BranchConditional", code.equals(value, 5), never, after)
    code.begin(never)
    code.do("Unreachable")
    code.begin(after)
    code.expect(value, numbers)


def _lifetime(code: Code) -> None:
    (value, numbers), variable = code.sample(I32), code.private(I32)
    code.do("LifetimeStart", variable, 0)
    code.do("Store", variable, value)
    code.expect(code.op("Load", I32, code.step(variable, code.hidden(I32, 0))), numbers)
    code.do("LifetimeStop", variable, 0)


def _expectation(code: Code, type_: Type) -> None:
    code.require("ExpectAssumeKHR", "SPV_KHR_expect_assume")
    code.do("AssumeTrueKHR", code.equals(code.hidden(I32, 3), 3))
    value, numbers = code.sample(type_)
    code.expect(code.op("ExpectKHR", type_, value, code.declare("ConstantNull", type_)), numbers)


def _no_wrap(code: Code) -> None:
    (first, a), (second, b) = code.below(1 << 15), code.below(1 << 15)
    for name, wanted in ("IAdd", a + b), ("IMul", a * b):
        result = code.op(name, I32, first, second)
        code.decorate(result, "NoSignedWrap")
        code.decorate(result, "NoUnsignedWrap")
        code.expect(code.op("SConvert", I64, result), wanted)


def _fast_math(code: Code) -> None:
    a, b = code.random.uniform(1, 9, (2, code.items, 1)).astype(np.float32)
    result = code.op("FDiv", F32, code.given(F32, a), code.given(F32, b))
    code.decorate(result, "FPFastMathMode", "NotNaN|NotInf|NSZ|AllowRecip|Fast")
    code.expect(result, near(a.astype(np.float64) / b, 4))


def _alignment_by_id(code: Code) -> None:
    (numbers,) = code.samples(I32)
    pointer = holding(code, "global", I32, numbers)
    for name in "AlignmentId", "MaxByteOffsetId":
        code.annotations.append(f"OpDecorateId {pointer} {name} {code.word(4)}")
    code.expect(code.op("Load", I32, pointer), numbers)


def _decoration_group(code: Code) -> None:
    value, numbers = code.below(1000)
    result = code.op("UConvert", I8, value)
    code.decorate("%.group", "SaturatedConversion")
    code.annotations += ["%.group = OpDecorationGroup", f"OpGroupDecorate %.group {result}"]
    code.expect(result, np.minimum(numbers, 255))


def _remarks(code: Code) -> None:
    whole, place = types.struct(I32, I8), Place(code, "private", I32)
    code.use(whole)
    code.notes += [
        '%.file = OpString "check.cl"',
        'OpSource OpenCL_C 200000 %.file "kernel"',
        'OpSourceContinued " void"',
        'OpSourceExtension "cl_khr_fp16"',
        f'OpName {place.pointer} "place"',
        f'OpMemberName {whole} 0 "first"',
        'OpModuleProcessed "by hand"',
    ]
    code.annotations.append(f'OpDecorateString {place.pointer} UserSemantic "remark"')
    code.annotations.append(f'OpMemberDecorateString {whole} 0 UserSemantic "remark"')
    value, numbers = code.sample(I32)
    code.do("Line", "%.file", 1, 1)
    code.do("Store", place.pointer, value)
    code.do("NoLine")
    code.do("Nop")
    code.expect(place.held(), numbers)
