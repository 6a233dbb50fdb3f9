"""Vectors, structs, arrays and constants."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from globargs.checks import types
from globargs.checks.cases.shapes import both, scalars, vectors
from globargs.checks.code import Case, Code
from globargs.checks.types import BOOL, F64, I8, I16, I32, I64, NUMBERS, Type

_ALL = (*NUMBERS, BOOL)
_FOLDED = {
    "IAdd": 107,
    "ISub": 93,
    "IMul": 700,
    "UDiv": 14,
    "SDiv": 14,
    "UMod": 2,
    "SRem": 2,
    "ShiftLeftLogical": 12800,
    "ShiftRightLogical": 0,
    "BitwiseAnd": 4,
    "BitwiseOr": 103,
    "BitwiseXor": 99,
}


def cases() -> Iterator[Case]:
    yield from both("Select", _ALL, _select)
    yield from vectors("VectorExtractDynamic", _ALL, _extract)
    yield from vectors("VectorInsertDynamic", _ALL, _insert)
    yield from vectors("VectorShuffle", _ALL, _rearrange)
    for name in "shuffle", "shuffle2":
        yield from vectors(name, NUMBERS, partial(_shuffle, name), widths=(2, 4, 8, 16))
    yield from both("CompositeInsert", NUMBERS, _aggregate)
    for space in "constant", "private", "global":
        yield from both("Variable", NUMBERS, partial(_table, space), f"in {space}")
    yield from both("ConstantNull", _ALL, _null)
    yield from scalars("SpecConstant", NUMBERS, _specialisable)
    yield Case("OpCopyLogical", _copy_to_twin)
    yield Case("OpSizeOf", _size)
    yield Case("OpConstantTrue", _truths)
    yield Case("OpSpecConstantOp", _folded)


def _select(code: Code, type_: Type) -> None:
    (first, a), (second, b) = code.sample(type_), code.sample(type_)
    for lanes in {1, type_.lanes}:
        choice, is_first = code.sample(BOOL.times(lanes))
        code.expect(code.op("Select", type_, choice, first, second), np.where(is_first, a, b))


def _extract(code: Code, type_: Type) -> None:
    vector, numbers = code.sample(type_)
    for counter in I32, I64:
        place, places = code.below(type_.lanes, counter)
        result = code.op("VectorExtractDynamic", type_.element, vector, place)
        code.expect(result, np.take_along_axis(numbers, places, 1))


def _insert(code: Code, type_: Type) -> None:
    (vector, numbers), (value, new) = code.sample(type_), code.sample(type_.element)
    place, places = code.below(type_.lanes)
    wanted = np.where(np.arange(type_.lanes) == places, new, numbers)
    code.expect(code.op("VectorInsertDynamic", type_, vector, value, place), wanted)


def _rearrange(code: Code, type_: Type) -> None:
    (first, a), (second, b) = code.sample(type_), code.sample(type_)
    lanes = code.random.integers(0, 2 * type_.lanes, 3)
    result = code.op("VectorShuffle", type_.times(3), first, second, *lanes)
    code.expect(result, np.hstack([a, b])[:, lanes])


def _shuffle(name: str, code: Code, type_: Type) -> None:
    values, numbers = zip(*(code.sample(type_) for _ in range(1 + name.endswith("2"))), strict=True)
    mask, lanes = code.below(100, types.integer(type_.bits, 4))
    joined = np.hstack(numbers)
    wanted = np.take_along_axis(joined, lanes % joined.shape[1], 1)
    code.expect(code.op(name, type_.times(4), *values, mask), wanted)


def _aggregate(code: Code, type_: Type) -> None:
    (first, a), (second, b) = code.sample(type_), code.sample(type_)
    pair = types.array(type_, 2)
    whole = types.struct(I8, pair)
    inner = code.op("CompositeConstruct", pair, first, first)
    value = code.op("CompositeInsert", whole, inner, code.declare("Undef", whole), 1)
    value = code.op("CopyObject", whole, code.op("CompositeInsert", whole, second, value, 1, 0))
    code.expect(code.op("CompositeExtract", type_, value, 1, 0), b)
    code.expect(code.op("CompositeExtract", type_, value, 1, 1), a)


def _table(space: str, code: Code, type_: Type) -> None:
    """An initialised array of padded structs, read at a place that the compiler cannot know."""
    row = types.struct(I8, type_, I16)
    numbers = code.random.integers(0, 100, 5)
    rows = [
        code.declare("ConstantComposite", row, *(code.number(t, n) for t in (I8, type_, I16)))
        for n in numbers
    ]
    held = types.array(row, len(rows))
    initial = code.declare("ConstantComposite", held, *rows)
    if space == "private":
        table = code.private(held, initial)
    else:
        table = code.declare("Variable", types.pointer(space, held), types.SPACES[space], initial)
    place, places = code.below(len(rows))
    for member, kind in enumerate((type_, I16), 1):
        found = code.op("AccessChain", types.pointer(space, kind), table, place, code.word(member))
        code.expect(code.op("Load", kind, found), numbers[places])


def _null(code: Code, type_: Type) -> None:
    code.expect(code.declare("ConstantNull", type_), np.array(0))
    whole = code.declare("ConstantNull", types.struct(F64, type_))
    code.expect(code.op("CompositeExtract", type_, whole, 1), np.array(0))


def _specialisable(code: Code, type_: Type) -> None:
    value = code.declare("SpecConstant", type_, 42)
    code.decorate(value, "SpecId", NUMBERS.index(type_))
    code.expect(code.declare("SpecConstantComposite", type_.times(2), value, value), np.array(42))


def _copy_to_twin(code: Code) -> None:
    (value, numbers), twin = code.sample(I32), types.declared("twin", f"OpTypeStruct {I32}", I32)
    copy = code.op("CopyLogical", twin, code.op("CompositeConstruct", types.struct(I32), value))
    code.expect(code.op("CompositeExtract", I32, copy, 0), numbers)


def _size(code: Code) -> None:
    code.expect(code.op("SizeOf", I32, code.private(types.struct(I8, F64, I16))), np.array(24))


def _truths(code: Code) -> None:
    for name in "ConstantTrue", "ConstantFalse", "SpecConstantTrue", "SpecConstantFalse":
        code.expect(code.declare(name, BOOL), np.array(name.endswith("True")))


def _folded(code: Code) -> None:
    hundred = code.declare("SpecConstant", I32, 100)
    for name, wanted in _FOLDED.items():
        code.expect(
            code.declare("SpecConstantOp", I32, name, hundred, code.word(7)), np.array(wanted)
        )
