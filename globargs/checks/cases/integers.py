"""Integer and logical instructions, against Python's integers."""

import operator
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from globargs.checks import types
from globargs.checks.cases.shapes import both, scalars, vectors
from globargs.checks.code import Case, Code
from globargs.checks.types import BOOL, I8, I16, I32, I64, INTEGERS, Array, Type

Rule = Callable[..., int | None]
"""From the width and the operands, the result. None where it is undefined."""


def _quotient(a: int, b: int) -> int:
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


def _dividing(rule: Callable[[int, int], int]) -> Rule:
    return lambda n, a, b: None if b == 0 or (a, b) == (-(1 << n - 1), -1) else rule(a, b)


def _unsigned_limit(n: int, a: int) -> int:
    return min(max(a, 0), (1 << n) - 1)


def _signed_limit(n: int, a: int) -> int:
    return min(max(a, -(1 << n - 1)), (1 << n - 1) - 1)


# Each is there for signed and for unsigned operands.
_EITHER: dict[str, Rule] = {
    "abs": lambda n, a: abs(a),
    "abs_diff": lambda n, a, b: abs(a - b),
    "hadd": lambda n, a, b: a + b >> 1,
    "rhadd": lambda n, a, b: a + b + 1 >> 1,
    "clamp": lambda n, a, low, high: min(max(a, low), high) if low <= high else None,
    "max": lambda n, a, b: max(a, b),
    "min": lambda n, a, b: min(a, b),
    "mul_hi": lambda n, a, b: a * b >> n,
    "mad_hi": lambda n, a, b, c: (a * b >> n) + c,
}
_UNSIGNED: dict[str, Rule] = {
    "IAdd": lambda n, a, b: a + b,
    "ISub": lambda n, a, b: a - b,
    "IMul": lambda n, a, b: a * b,
    "UDiv": _dividing(operator.floordiv),
    "UMod": _dividing(operator.mod),
    "BitwiseAnd": lambda n, a, b: a & b,
    "BitwiseOr": lambda n, a, b: a | b,
    "BitwiseXor": lambda n, a, b: a ^ b,
    "Not": lambda n, a: ~a,
    "BitCount": lambda n, a: a.bit_count(),
    "BitReverse": lambda n, a: int(f"{a:0{n}b}"[::-1], 2),
    "popcount": lambda n, a: a.bit_count(),
    "clz": lambda n, a: n - a.bit_length(),
    "ctz": lambda n, a: (a & -a).bit_length() - 1 if a else n,
    "rotate": lambda n, a, b: a << b % n | a >> n - b % n,
    "bitselect": lambda n, a, b, c: a & ~c | b & c,
    "u_add_sat": lambda n, a, b: _unsigned_limit(n, a + b),
    "u_sub_sat": lambda n, a, b: _unsigned_limit(n, a - b),
    "u_mad_sat": lambda n, a, b, c: _unsigned_limit(n, a * b + c),
    **{f"u_{name}": rule for name, rule in _EITHER.items()},
}
_SIGNED: dict[str, Rule] = {
    "SNegate": lambda n, a: -a,
    "SDiv": _dividing(_quotient),
    "SRem": _dividing(lambda a, b: a - b * _quotient(a, b)),
    "SMod": _dividing(operator.mod),
    "s_add_sat": lambda n, a, b: _signed_limit(n, a + b),
    "s_sub_sat": lambda n, a, b: _signed_limit(n, a - b),
    "s_mad_sat": lambda n, a, b, c: _signed_limit(n, a * b + c),
    **{f"s_{name}": rule for name, rule in _EITHER.items()},
}
_WITH_TWO_RESULTS: dict[str, tuple[Rule, Rule]] = {
    "IAddCarry": (_UNSIGNED["IAdd"], lambda n, a, b: a + b >> n),
    "ISubBorrow": (_UNSIGNED["ISub"], lambda n, a, b: a < b),
    "UMulExtended": (_UNSIGNED["IMul"], _EITHER["mul_hi"]),
    "SMulExtended": (_UNSIGNED["IMul"], _EITHER["mul_hi"]),
}
ORDERS = {
    "LessThan": operator.lt,
    "LessThanEqual": operator.le,
    "GreaterThan": operator.gt,
    "GreaterThanEqual": operator.ge,
}
_COMPARISONS = {
    "IEqual": operator.eq,
    "INotEqual": operator.ne,
    **{sign + name: rule for name, rule in ORDERS.items() for sign in "US"},
}
_LOGIC = {
    "LogicalEqual": operator.eq,
    "LogicalNotEqual": operator.ne,
    "LogicalAnd": operator.and_,
    "LogicalOr": operator.or_,
}
_BY_CONSTANT = ("IMul", "UDiv", "UMod", "SDiv", "SRem", "SMod")


def cases() -> Iterator[Case]:
    for is_signed, rules in (False, _UNSIGNED), (True, _SIGNED):
        for name, rule in rules.items():
            yield from both(name, INTEGERS, partial(_plain, name, rule, is_signed))
            if name in _BY_CONSTANT:
                write = partial(_by_constants, name, rule, is_signed)
                yield from scalars(name, INTEGERS, write, "by constants")
    yield Case("OpIAdd i64 with a carry after a shift (s_lshl1_add_u32)", _shifted_sums)
    for name in _WITH_TWO_RESULTS:
        yield from both(name, INTEGERS, partial(_two_results, name))
    for name in "ShiftLeftLogical", "ShiftRightLogical", "ShiftRightArithmetic":
        yield from both(name, INTEGERS, partial(_shift, name))
    for name in "BitFieldInsert", "BitFieldUExtract", "BitFieldSExtract":
        yield from both(name, INTEGERS, partial(_bit_field, name))
    for sign in "us":
        yield from both(f"{sign}_upsample", (I8, I16, I32), partial(_upsample, f"{sign}_upsample"))
        for name in f"{sign}_mul24", f"{sign}_mad24":
            yield from both(name, [I32], partial(_of_24_bits, name))
    for name in "UDot", "SDot", "SUDot", "UDotAccSat", "SDotAccSat", "SUDotAccSat":
        yield from vectors(name, [I8], partial(_dot, name), widths=[4])
        yield from scalars(name, [I32], partial(_dot, name), "packed")
    for name, compare in _COMPARISONS.items():
        yield from both(name, INTEGERS, partial(_comparison, name, compare))
    for name, compare in _LOGIC.items():
        yield from both(name, [BOOL], partial(_comparison, name, compare))
    yield from both("LogicalNot", [BOOL], _negation)
    for name in "Any", "All":
        yield from vectors(name, [BOOL], partial(_vote, name))


def _apply(rule: Rule, bits: int, operands: list[Array], is_signed: bool) -> Array:
    numbers = [(types.signed(each) if is_signed else each).astype(object) for each in operands]
    results: Array = np.frompyfunc(partial(rule, bits), len(numbers), 1)(*numbers)
    return results


def _wrapped(numbers: Array, type_: Type) -> Array:
    return (numbers % (1 << type_.bits)).astype(type_.dtype)


def _plain(name: str, rule: Rule, is_signed: bool, code: Code, type_: Type) -> None:
    count = 2 if name in _BY_CONSTANT else rule.__code__.co_argcount - 1
    operands = code.samples(*[type_] * count)
    is_undefined = _apply(rule, type_.bits, operands, is_signed) == np.array(None)
    for each in operands:
        each[is_undefined] = 1
    if name == "BitReverse":
        code.require("BitInstructions", "SPV_KHR_bit_instructions")
    result = code.op(name, type_, *(code.given(type_, each) for each in operands))
    code.expect(result, _wrapped(_apply(rule, type_.bits, operands, is_signed), type_))


def _by_constants(name: str, rule: Rule, is_signed: bool, code: Code, type_: Type) -> None:
    """A compiler turns these into shifts and multiplications."""
    value, numbers = code.sample(type_)
    for constant in 3, 7, 10, 16, -8, -5, 1 << type_.bits - 1:
        other = np.full_like(numbers, constant % (1 << type_.bits))
        result = code.op(name, type_, value, code.number(type_, constant))
        code.expect(result, _wrapped(_apply(rule, type_.bits, [numbers, other], is_signed), type_))


def _shifted_sums(code: Code) -> None:
    """On a Radeon, one instruction shifts and adds the low words of values that a wave shares.

    AMD's manual counts the bits that it shifts out as a carry. Mesa takes them to be lost.
    """
    numbers = np.array([[0x1_0000_1000], [0x8000_0001]], np.uint64)
    first = code.start(code.column(I64, numbers), "constant")
    base, index = (code.op("Load", I64, code.step(first, code.word(n))) for n in range(2))
    for places in range(1, 5):
        shifted = code.op(
            "ShiftLeftLogical", I32, code.op("UConvert", I32, index), code.word(places)
        )
        wanted = int(numbers[0, 0]) + (int(numbers[1, 0]) << places & 0xFFFFFFFF)
        code.expect(code.op("IAdd", I64, base, code.op("UConvert", I64, shifted)), np.array(wanted))


def _two_results(name: str, code: Code, type_: Type) -> None:
    operands = code.samples(type_, type_)
    pair = code.op(name, types.struct(type_, type_), *(code.given(type_, a) for a in operands))
    for place, rule in enumerate(_WITH_TWO_RESULTS[name]):
        wanted = _wrapped(_apply(rule, type_.bits, operands, name[0] == "S"), type_)
        code.expect(code.op("CompositeExtract", type_, pair, place), wanted)


def _shift(name: str, code: Code, type_: Type) -> None:
    value, numbers = code.sample(type_)
    numbers = types.signed(numbers) if name.endswith("Arithmetic") else numbers
    for counter in dict.fromkeys((type_, I32.times(type_.lanes), I64.times(type_.lanes))):
        counts = code.random.integers(0, type_.bits, numbers.shape).astype(numbers.dtype)
        result = code.op(name, type_, value, code.given(counter, counts))
        code.expect(result, numbers << counts if "Left" in name else numbers >> counts)


def _bit_field(name: str, code: Code, type_: Type) -> None:
    code.require("BitInstructions", "SPV_KHR_bit_instructions")
    (base, old), (insert, new) = code.sample(type_), code.sample(type_)
    counts = code.random.integers(0, type_.bits + 1, (code.items, 1))
    offsets = code.random.integers(0, type_.bits + 1 - counts)
    place = code.given(I32, offsets), code.given(I32, counts)
    old, new, counts, offsets = (each.astype(object) for each in (old, new, counts, offsets))
    mask = (1 << counts) - 1
    if name == "BitFieldInsert":
        wanted = old & ~(mask << offsets) | (new & mask) << offsets
        result = code.op(name, type_, base, insert, *place)
    else:
        wanted = old >> offsets & mask
        if name == "BitFieldSExtract":
            wanted -= 2 * wanted & mask + 1
        result = code.op(name, type_, base, *place)
    code.expect(result, _wrapped(wanted, type_))


def _upsample(name: str, code: Code, type_: Type) -> None:
    wide = types.integer(2 * type_.bits, type_.lanes)
    (high, upper), (low, lower) = code.sample(type_), code.sample(type_)
    code.expect(code.op(name, wide, high, low), upper.astype(wide.dtype) << type_.bits | lower)


def _of_24_bits(name: str, code: Code, type_: Type) -> None:
    a, b, c = code.samples(type_, type_, type_)
    a, b = ((types.signed(each) if name[0] == "s" else each) >> 8 for each in (a, b))
    operands = (a, b, c) if "mad" in name else (a, b)
    result = code.op(name, type_, *(code.given(type_, each) for each in operands))
    code.expect(result, a.astype(np.int64) * b + (c if "mad" in name else 0))


def _dot(name: str, code: Code, type_: Type) -> None:
    code.require("DotProduct", "SPV_KHR_integer_dot_product")
    code.require("DotProductInput4x8Bit" + "Packed" * (type_ == I32))
    (left, a), (right, b), (start, c) = code.sample(type_), code.sample(type_), code.sample(I32)
    a = a.view(np.uint8 if name[0] == "U" else np.int8).astype(np.int64)
    wanted = (a * b.view(np.int8 if name.startswith("SD") else np.uint8)).sum(1, keepdims=True)
    operands: list[object] = [left, right]
    if name.endswith("AccSat"):
        c = c if name[0] == "U" else types.signed(c)
        wanted = np.clip(wanted + c, np.iinfo(c.dtype).min, np.iinfo(c.dtype).max)
        operands.append(start)
    packing = ["PackedVectorFormat4x8Bit"] * (type_ == I32)
    code.expect(code.op(name, I32, *operands, *packing), wanted)


def _comparison(name: str, rule: Callable[[Array, Array], Array], code: Code, type_: Type) -> None:
    a, b = code.samples(type_, type_)
    result = code.op(name, BOOL.times(type_.lanes), code.given(type_, a), code.given(type_, b))
    code.expect(result, rule(types.signed(a), types.signed(b)) if name[0] == "S" else rule(a, b))


def _negation(code: Code, type_: Type) -> None:
    value, truths = code.sample(type_)
    code.expect(code.op("LogicalNot", type_, value), ~truths)


def _vote(name: str, code: Code, type_: Type) -> None:
    truths = code.random.random((code.items, type_.lanes)) < code.random.random((code.items, 1))
    wanted = (np.any if name == "Any" else np.all)(truths, axis=1, keepdims=True)
    code.expect(code.op(name, BOOL, code.given(type_, truths)), wanted)
