"""Arithmetic, comparisons and geometry, with the accuracy that OpenCL asks of each."""

import operator
from collections.abc import Iterator
from functools import partial

import numpy as np

from globargs.checks import types
from globargs.checks.answers import exactly, near
from globargs.checks.cases import precise
from globargs.checks.cases.integers import ORDERS
from globargs.checks.cases.precise import Function, widened
from globargs.checks.cases.shapes import both, scalars, vectors
from globargs.checks.code import Case, Code
from globargs.checks.types import BOOL, F32, F64, FLOATS, NUMBERS, Array, Type

_ARITHMETIC: dict[str, Function] = {
    "FAdd": np.add,
    "FSub": np.subtract,
    "FMul": np.multiply,
    "FDiv": np.divide,
}
# HIP rounds the division of floats correctly, which is more than OpenCL asks.
_DIVISION_ULPS = {16: 1, 32: 0, 64: 0}
_RELATIONS = {"Equal": operator.eq, "NotEqual": operator.ne, **ORDERS}


def _unordered(a: Array, b: Array) -> Array:
    return np.asarray(np.isnan(a) | np.isnan(b))


def _ordered_and(rule: Function, a: Array, b: Array) -> Array:
    return np.asarray(~_unordered(a, b) & rule(a, b))


def _unordered_or(rule: Function, a: Array, b: Array) -> Array:
    return np.asarray(_unordered(a, b) | rule(a, b))


_COMPARISONS: dict[str, Function] = {
    **{f"FOrd{name}": partial(_ordered_and, rule) for name, rule in _RELATIONS.items()},
    **{f"FUnord{name}": partial(_unordered_or, rule) for name, rule in _RELATIONS.items()},
    "LessOrGreater": partial(_ordered_and, operator.ne),
    "Ordered": lambda a, b: ~_unordered(a, b),
    "Unordered": _unordered,
}
_CLASSES: dict[str, Function] = {
    "IsNan": np.isnan,
    "IsInf": np.isinf,
    "IsFinite": np.isfinite,
    "IsNormal": lambda a: np.isfinite(a) & (abs(a) >= np.finfo(a.dtype).tiny),
    "SignBitSet": np.signbit,
}


def _length(a: Array) -> Array:
    return np.asarray(np.sqrt((a * a).sum(1, keepdims=True)))


# The number of operands, the rule, and the error in ulps as a constant and a part for each lane.
_GEOMETRY: dict[str, tuple[int, Function, float, float]] = {
    "length": (1, _length, 0.25, 0.5),
    "distance": (2, lambda a, b: _length(a - b), 2.5, 2),
    "normalize": (1, lambda a: a / _length(a), 2, 1),
}


def cases() -> Iterator[Case]:
    for name in _ARITHMETIC:
        yield from both(name, FLOATS, partial(_arithmetic, name))
        yield from scalars(name, FLOATS, partial(_with_constants, name), "with constants")
    yield from scalars("FDiv", (F32, F64), _hard_division, "near ties")
    yield from scalars("sqrt", [F64], _hard_root, "near ties")
    yield from scalars("fma", [F64], _subnormal_sum, "near zero")
    yield from vectors("normalize", FLOATS, _odd_directions, "of zero and infinity", (2, 3, 4))
    for name in "FRem", "FMod":
        yield from both(name, FLOATS, partial(_remainder, name))
    for name, rule in _COMPARISONS.items():
        yield from both(name, FLOATS, partial(_test, name, rule, 2))
    for name, rule in _CLASSES.items():
        yield from both(name, FLOATS, partial(_test, name, rule, 1))
    for name, write in (
        ("FNegate", _negation),
        ("fma", _fused),
        ("mad", _mad),
        ("mix", _mix),
        ("fclamp", _clamp),
        ("smoothstep", _smoothstep),
        ("nan", _nan),
        ("bitselect", _bitselect),
    ):
        yield from both(name, FLOATS, write)
    yield from both("select", NUMBERS, _select)
    yield from vectors("VectorTimesScalar", FLOATS, _scaling)
    yield from vectors("Dot", FLOATS, _dot, widths=(2, 3, 4))
    yield from vectors("cross", FLOATS, _cross, widths=(3, 4))
    for name in _GEOMETRY:
        for each, kinds in (name, FLOATS), (f"fast_{name}", (F32,)):
            yield from scalars(each, kinds, partial(_geometry, each))
            yield from vectors(each, kinds, partial(_geometry, each), widths=(2, 3, 4))


def _ordinary(code: Code, type_: Type, count: int) -> list[Array]:
    shape = (count, code.items, type_.lanes)
    return list((code.random.standard_normal(shape) * 4).astype(type_.dtype))


def _reference(name: str, a: Array, b: Array) -> Array:
    """Rounding twice could differ from rounding once, so the host's own arithmetic decides."""
    is_exact = name != "FDiv" or a.itemsize > 2
    return widened(_ARITHMETIC[name](a if is_exact else widened(a), b))


def _arithmetic(name: str, code: Code, type_: Type) -> None:
    a, b = code.samples(type_, type_)
    result = code.op(name, type_, code.given(type_, a), code.given(type_, b))
    code.expect(result, near(_reference(name, a, b), _DIVISION_ULPS[type_.bits] * (name == "FDiv")))


def _with_constants(name: str, code: Code, type_: Type) -> None:
    """A compiler is tempted to simplify these, which NaN, infinity and -0 forbid."""
    value, numbers = code.sample(type_)
    ulps = _DIVISION_ULPS[type_.bits] * (name == "FDiv")
    code.expect(code.op(name, type_, value, value), near(_reference(name, numbers, numbers), ulps))
    for constant in 0.0, -0.0, 1.0, -1.0, 3.0:
        other, others = code.number(type_, constant), np.full_like(numbers, constant)
        for operands, pair in (
            ((value, other), (numbers, others)),
            ((other, value), (others, numbers)),
        ):
            code.expect(code.op(name, type_, *operands), near(_reference(name, *pair), ulps))


def _beside_powers(code: Code, type_: Type) -> Array:
    """Within a few units in the last place of a power of two."""
    powers = (2.0 ** code.random.integers(-9, 9, (code.items, 1))).astype(type_.dtype)
    bits: Array = powers.view(f"i{powers.itemsize}")
    bits += code.random.integers(-4, 5, bits.shape, bits.dtype)
    return bits.view(type_.dtype)


def _hard_division(code: Code, type_: Type) -> None:
    pairs = [(_beside_powers(code, type_), _beside_powers(code, type_))]
    if type_ == F64:
        # A subnormal quotient must be rounded only once.
        a, b = _ordinary(code, type_, 2)
        pairs.append((a * 2.0**-1000, b * 2.0**24))
    for a, b in pairs:
        code.expect(code.op("FDiv", type_, code.given(type_, a), code.given(type_, b)), a / b)


def _hard_root(code: Code, type_: Type) -> None:
    x = _beside_powers(code, type_)
    code.expect(code.op("sqrt", type_, code.given(type_, x)), np.sqrt(x))


def _subnormal_sum(code: Code, type_: Type) -> None:
    a, b, c = _ordinary(code, type_, 3)
    operands = a * 2.0**-500, b * 2.0**-526, c * 2.0**-1026
    result = code.op("fma", type_, *(code.given(type_, each) for each in operands))
    code.expect(result, near(precise.fused(*operands), 0))


def _odd_directions(code: Code, type_: Type) -> None:
    a = code.random.choice([0, 0, 0, np.inf, -np.inf], (code.items, type_.lanes))
    signs = widened(np.sign(a))
    wanted = signs / np.maximum(_length(signs), 1)
    code.expect(code.op("normalize", type_, code.given(type_, a)), near(wanted, 4))


def _remainder(name: str, code: Code, type_: Type) -> None:
    a, b = code.samples(type_, type_)
    result = code.op(name, type_, code.given(type_, a), code.given(type_, b))
    wanted = widened((np.fmod if name == "FRem" else np.mod)(a, b))
    rest = abs(np.fmod(a, b))
    is_flushed = (type_.bits == 32) & (rest > 0) & (rest < np.finfo(a.dtype).tiny)
    code.expect(result, near(wanted, 0, free=(b == 0) | is_flushed, signed_zero=False))
    code.cost = 4


def _test(name: str, rule: Function, count: int, code: Code, type_: Type) -> None:
    operands = code.samples(*[type_] * count)
    result = code.op(name, BOOL.times(type_.lanes), *(code.given(type_, a) for a in operands))
    code.expect(result, rule(*operands))


def _negation(code: Code, type_: Type) -> None:
    value, numbers = code.sample(type_)
    code.expect(code.op("FNegate", type_, value), -numbers)


def _fused(code: Code, type_: Type) -> None:
    a, b, c = code.samples(type_, type_, type_)
    # Here only the product's rounding error is left.
    c[-code.items // 8 :] = -(a * b)[-code.items // 8 :]
    c[abs(c) < np.finfo(c.dtype).tiny * (type_.bits == 32)] = 0
    result = code.op("fma", type_, *(code.given(type_, each) for each in (a, b, c)))
    code.expect(result, near(precise.fused(a, b, c), 0))
    code.cost = 4


def _mad(code: Code, type_: Type) -> None:
    a, b, c = _ordinary(code, type_, 3)
    result = code.op("mad", type_, *(code.given(type_, each) for each in (a, b, c)))
    product = widened(a) * b
    code.expect(result, near(product + c, 1, margin=(abs(product) + abs(c)) * _epsilon(type_)))


def _epsilon(type_: Type) -> float:
    return float(np.finfo(type_.dtype).eps)


def _mix(code: Code, type_: Type) -> None:
    a, b = _ordinary(code, type_, 2)
    share = code.random.random(a.shape).astype(a.dtype)
    result = code.op("mix", type_, *(code.given(type_, each) for each in (a, b, share)))
    code.expect(result, near(a + (widened(b) - a) * share, 0, margin=64 * _epsilon(type_)))


def _clamp(code: Code, type_: Type) -> None:
    x, *ends = code.samples(type_, type_, type_)
    low, high = np.sort(np.where(np.isnan(ends), 1, ends), axis=0)
    result = code.op("fclamp", type_, *(code.given(type_, each) for each in (x, low, high)))
    code.expect(result, near(widened(np.fmin(np.fmax(x, low), high)), 0, signed_zero=False))


def _smoothstep(code: Code, type_: Type) -> None:
    low, span, x = _ordinary(code, type_, 3)
    high = low + abs(span) + 1
    result = code.op("smoothstep", type_, *(code.given(type_, each) for each in (low, high, x)))
    t = np.clip((widened(x) - low) / (widened(high) - low), 0, 1)
    code.expect(result, near(t * t * (3 - 2 * t), 0, margin=16 * _epsilon(type_)))


def _nan(code: Code, type_: Type) -> None:
    payload, numbers = code.sample(types.integer(type_.bits, type_.lanes))
    code.expect(code.op("nan", type_, payload), np.full(numbers.shape, np.nan))


def _bitselect(code: Code, type_: Type) -> None:
    operands = code.samples(type_, type_, type_)
    word = types.integer(type_.bits, type_.lanes)
    a, b, c = (each.view(word.dtype) for each in operands)
    result = code.op("bitselect", type_, *(code.given(type_, each) for each in operands))
    code.expect(result, exactly((a & ~c | b & c).view(type_.dtype)))


def _select(code: Code, type_: Type) -> None:
    (first, a), (second, b) = code.sample(type_), code.sample(type_)
    choice, c = code.sample(types.integer(type_.bits, type_.lanes))
    is_second = types.signed(c) < 0 if type_.lanes > 1 else c != 0
    code.expect(code.op("select", type_, first, second, choice), np.where(is_second, b, a))


def _scaling(code: Code, type_: Type) -> None:
    (vector, a), (factor, b) = code.sample(type_), code.sample(type_.element)
    code.expect(code.op("VectorTimesScalar", type_, vector, factor), near(widened(a * b), 0))


def _margin(type_: Type, a: Array, b: Array, roundings: int) -> Array:
    largest = np.maximum(abs(widened(a)), abs(b)).max(1, keepdims=True)
    return np.asarray(largest**2 * roundings * _epsilon(type_))


def _dot(code: Code, type_: Type) -> None:
    a, b = _ordinary(code, type_, 2)
    result = code.op("Dot", type_.element, code.given(type_, a), code.given(type_, b))
    wanted = (widened(a) * b).sum(1, keepdims=True)
    code.expect(result, near(wanted, 0, margin=_margin(type_, a, b, 2 * type_.lanes - 1)))


def _cross(code: Code, type_: Type) -> None:
    a, b = _ordinary(code, type_, 2)
    wanted = np.zeros(a.shape, np.longdouble)
    wanted[:, :3] = np.cross(widened(a[:, :3]), b[:, :3])
    result = code.op("cross", type_, code.given(type_, a), code.given(type_, b))
    code.expect(result, near(wanted, 0, margin=_margin(type_, a, b, 3)))


def _geometry(name: str, code: Code, type_: Type) -> None:
    count, rule, constant, per_lane = _GEOMETRY[name.removeprefix("fast_")]
    operands = _ordinary(code, type_, count)
    if name.startswith("fast_"):
        ulps = 8192.0
    else:
        # The squares would overflow or vanish.
        scales = 2.0 ** (code.random.integers(-1, 2, (code.items, 1)) * _large_exponent(type_))
        operands = [(each * scales).astype(type_.dtype) for each in operands]
        ulps = max(constant + per_lane * type_.lanes, 3 if type_.bits == 32 else 1)
        ulps *= 2 if type_.bits == 64 else 1
    returned = type_ if "normalize" in name else type_.element
    result = code.op(name, returned, *(code.given(type_, each) for each in operands))
    wanted = rule(*map(widened, operands))
    code.expect(result, near(wanted, ulps, free=np.isnan(wanted)))


def _large_exponent(type_: Type) -> int:
    return int(np.finfo(type_.dtype).maxexp * 0.6)
