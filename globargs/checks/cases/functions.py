"""The math functions of OpenCL.std, with the accuracy that OpenCL's full profile asks of each."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from globargs.checks import types
from globargs.checks.answers import exactly, near
from globargs.checks.cases import precise
from globargs.checks.cases.memory import WRITABLE, Place
from globargs.checks.cases.precise import PI, Function, from_c, widened
from globargs.checks.cases.shapes import both
from globargs.checks.code import Case, Code, Value
from globargs.checks.types import F32, FLOATS, I32, Array, Type

_COST = 5
_FAST_ULPS = 8192


class _Rule(NamedTuple):
    compute: Function
    ulps: float = 0
    """For float and double, and then for half."""
    half_ulps: float = 0
    operands: str = "x"
    """`x` is a float, and `n` an int."""
    signed_zero: bool = True


def _by_size(better: Function, otherwise: Function) -> Function:
    def choose(a: Array, b: Array) -> Array:
        tie = otherwise(a, b)
        return np.where(better(abs(a), abs(b)), a, np.where(better(abs(b), abs(a)), b, tie))

    return choose


_RULES = {
    "acos": _Rule(np.arccos, 4, 2),
    "acosh": _Rule(np.arccosh, 4, 2),
    "acospi": _Rule(lambda x: np.arccos(x) / PI, 5, 2),
    "asin": _Rule(np.arcsin, 4, 2),
    "asinh": _Rule(np.arcsinh, 4, 2),
    "asinpi": _Rule(lambda x: np.arcsin(x) / PI, 5, 2),
    "atan": _Rule(np.arctan, 5, 2),
    "atan2": _Rule(np.arctan2, 6, 2, "xx"),
    "atanh": _Rule(np.arctanh, 5, 2),
    "atanpi": _Rule(lambda x: np.arctan(x) / PI, 5, 2),
    "atan2pi": _Rule(lambda y, x: np.arctan2(y, x) / PI, 6, 2, "xx"),
    "cbrt": _Rule(np.cbrt, 2, 2),
    "ceil": _Rule(np.ceil),
    "copysign": _Rule(np.copysign, operands="xx"),
    "cos": _Rule(np.cos, 4, 2),
    "cosh": _Rule(np.cosh, 4, 2),
    "cospi": _Rule(precise.cospi, 4, 2),
    "degrees": _Rule(lambda x: x * 180 / PI, 2, 2),
    "erf": _Rule(from_c("erf"), 16, 4),
    "erfc": _Rule(from_c("erfc"), 16, 4),
    "exp": _Rule(np.exp, 3, 2),
    "exp2": _Rule(np.exp2, 3, 2),
    "exp10": _Rule(lambda x: 10**x, 3, 2),
    "expm1": _Rule(np.expm1, 3, 2),
    "fabs": _Rule(np.fabs),
    "fdim": _Rule(lambda a, b: np.where(a <= b, 0, a - b), 0.5001, 0, "xx"),
    "floor": _Rule(np.floor),
    "fmax": _Rule(np.fmax, operands="xx", signed_zero=False),
    "fmin": _Rule(np.fmin, operands="xx", signed_zero=False),
    "fmod": _Rule(np.fmod, operands="xx"),
    "hypot": _Rule(np.hypot, 4, 2, "xx"),
    "ldexp": _Rule(lambda x, n: np.ldexp(x, np.clip(n, -9999, 9999).astype(int)), operands="xn"),
    "log": _Rule(np.log, 3, 2),
    "log2": _Rule(np.log2, 3, 2),
    "log10": _Rule(np.log10, 3, 2),
    "log1p": _Rule(np.log1p, 2, 2),
    "logb": _Rule(precise.logb),
    "maxmag": _Rule(_by_size(np.greater, np.fmax), operands="xx", signed_zero=False),
    "minmag": _Rule(_by_size(np.less, np.fmin), operands="xx", signed_zero=False),
    "pow": _Rule(np.power, 16, 4, "xx"),
    "pown": _Rule(np.power, 16, 4, "xn"),
    "powr": _Rule(precise.powr, 16, 4, "xx"),
    "radians": _Rule(lambda x: x * PI / 180, 2, 2),
    "remainder": _Rule(from_c("remainder", 2), operands="xx"),
    "rint": _Rule(np.rint),
    "rootn": _Rule(precise.rootn, 16, 4, "xn"),
    "round": _Rule(precise.round_away),
    "rsqrt": _Rule(lambda x: 1 / np.sqrt(x), 2, 1),
    "sign": _Rule(lambda x: np.where(np.isnan(x), 0, np.copysign(np.sign(x), x))),
    "sin": _Rule(np.sin, 4, 2),
    "sinh": _Rule(np.sinh, 4, 2),
    "sinpi": _Rule(precise.sinpi, 4, 2),
    "sqrt": _Rule(np.sqrt, 3, 1),
    "step": _Rule(lambda edge, x: widened(~(x < edge)), operands="xx"),
    "tan": _Rule(np.tan, 5, 2),
    "tanh": _Rule(np.tanh, 5, 2),
    "tanpi": _Rule(lambda x: precise.sinpi(x) / precise.cospi(x), 6, 2),
    "tgamma": _Rule(from_c("tgamma"), 16, 4),
    "trunc": _Rule(np.trunc),
}
# OpenCL states no accuracy for native_*, so they are held to that of half_*, on plain operands.
_FAST = {
    **{n: _RULES[n] for n in ("cos", "exp", "exp2", "exp10", "log", "log2", "log10", "powr")},
    **{n: _RULES[n] for n in ("rsqrt", "sin", "sqrt", "tan")},
    "divide": _Rule(np.divide, operands="xx"),
    "recip": _Rule(np.reciprocal),
}


def cases() -> Iterator[Case]:
    for name in _RULES:
        yield from both(name, FLOATS, partial(_plain, name))
    for name, rule in _FAST.items():
        for each in f"half_{name}", f"native_{name}":
            kinds = FLOATS if each.startswith("native") else (F32,)
            yield from both(each, kinds, partial(_fast, each, rule))
    for name in "fmax", "fmin":
        yield from both(f"{name}_common", FLOATS, partial(_common, name))
    for name, write in ("nextafter", _nextafter), ("ilogb", _ilogb), ("lgamma", _lgamma):
        yield from both(name, FLOATS, write)
    for name, with_pointer in _WITH_POINTER.items():
        for space in WRITABLE:
            yield from both(name, FLOATS, partial(with_pointer, space), f"to {space}")


def _plain(name: str, code: Code, type_: Type) -> None:
    rule = _RULES[name]
    kinds = [type_ if letter == "x" else I32.times(type_.lanes) for letter in rule.operands]
    operands = code.samples(*kinds)
    if rule.operands == "xn":
        operands[1] = types.signed(operands[1])
        operands[1][-code.items // 4 :] %= 41
        operands[1][-code.items // 4 :] -= 20
    ulps = rule.half_ulps if type_.bits == 16 else rule.ulps
    if name == "sqrt" and type_.bits == 64:
        ulps = 0.5001
    result = code.op(name, type_, *map(code.given, kinds, operands))
    wanted = rule.compute(*map(widened, operands))
    code.expect(result, near(wanted, ulps, signed_zero=rule.signed_zero))
    code.cost = _COST if rule.ulps > 1 else 1


def _fast(name: str, rule: _Rule, code: Code, type_: Type) -> None:
    shape = (len(rule.operands), code.items, type_.lanes)
    operands = code.random.uniform(0.05, 1.4, shape).astype(type_.dtype)
    result = code.op(name, type_, *(code.given(type_, each) for each in operands))
    ulps, margin = (8, 2e-3) if type_.bits == 16 else (_FAST_ULPS, 1e-5 * (type_.bits == 32))
    code.expect(result, near(rule.compute(*widened(operands)), ulps, margin=margin))
    code.cost = _COST if name.startswith("half") else 1


def _common(name: str, code: Code, type_: Type) -> None:
    a, b = code.samples(type_, type_)
    result = code.op(f"{name}_common", type_, code.given(type_, a), code.given(type_, b))
    is_undefined = ~np.isfinite(a) | ~np.isfinite(b)
    wanted = widened(_RULES[name].compute(a, b))
    code.expect(result, near(wanted, 0, free=is_undefined, signed_zero=False))


def _nextafter(code: Code, type_: Type) -> None:
    a, b = code.samples(type_, type_)
    result = code.op("nextafter", type_, code.given(type_, a), code.given(type_, b))
    # Where floats are flushed, the least normal one follows zero.
    flushed = np.finfo(a.dtype).tiny * ((a == 0) & (b != 0) & (type_.bits == 32))
    wanted = np.where(a == b, b, np.nextafter(a, b))
    code.expect(result, near(widened(wanted), 0, margin=flushed))


def _ilogb(code: Code, type_: Type) -> None:
    value, x = code.sample(type_)
    most = np.iinfo(np.int32).max
    wanted = np.where(x == 0, -most - 1, np.where(np.isfinite(x), np.frexp(x)[1] - 1, most))
    code.expect(code.op("ilogb", I32.times(type_.lanes), value), wanted)


def _expect_lgamma(code: Code, result: Value, x: Array) -> None:
    """OpenCL states no accuracy. Near a root, only an absolute one is possible."""
    margin = 256 * float(np.finfo(x.dtype).eps)
    code.expect(result, near(from_c("lgamma")(widened(x)), 16, margin=margin, signed_zero=False))
    code.cost = 2 * _COST


def _lgamma(code: Code, type_: Type) -> None:
    value, x = code.sample(type_)
    _expect_lgamma(code, code.op("lgamma", type_, value), x)


def _lgamma_r(space: str, code: Code, type_: Type) -> None:
    (value, x), sign = code.sample(type_), Place(code, space, I32.times(type_.lanes))
    _expect_lgamma(code, code.op("lgamma_r", type_, value, sign.pointer), x)
    is_pole = ~np.isfinite(x) | ((x <= 0) & (x == np.floor(x)))
    is_negative = (x < 0) & (np.fmod(np.floor(x), 2) != 0)
    code.expect(sign.held(), exactly(np.where(is_negative, -1, 1), free=is_pole))


def _fract(space: str, code: Code, type_: Type) -> None:
    (value, x), whole = code.sample(type_), Place(code, space, type_)
    part = np.minimum(x - np.floor(x), 1 - np.finfo(x.dtype).epsneg)
    wanted = np.where(np.isinf(x) | (x == 0), np.copysign(0, x), part)
    code.expect(code.op("fract", type_, value, whole.pointer), near(widened(wanted), 0))
    code.expect(whole.held(), np.floor(x))


def _modf(space: str, code: Code, type_: Type) -> None:
    (value, x), whole = code.sample(type_), Place(code, space, type_)
    code.expect(code.op("modf", type_, value, whole.pointer), np.modf(x)[0])
    code.expect(whole.held(), np.modf(x)[1])


def _frexp(space: str, code: Code, type_: Type) -> None:
    (value, x), exponent = code.sample(type_), Place(code, space, I32.times(type_.lanes))
    code.expect(code.op("frexp", type_, value, exponent.pointer), np.frexp(x)[0])
    code.expect(exponent.held(), np.where(np.isfinite(x), np.frexp(x)[1], 0))


def _sincos(space: str, code: Code, type_: Type) -> None:
    (value, x), cosine = code.sample(type_), Place(code, space, type_)
    ulps = 2 if type_.bits == 16 else 4
    code.expect(code.op("sincos", type_, value, cosine.pointer), near(np.sin(widened(x)), ulps))
    code.expect(cosine.held(), near(np.cos(widened(x)), ulps))
    code.cost = 2 * _COST


def _remquo(space: str, code: Code, type_: Type) -> None:
    a, b = code.samples(type_, type_)
    quotient = Place(code, space, I32.times(type_.lanes))
    result = code.op("remquo", type_, code.given(type_, a), code.given(type_, b), quotient.pointer)
    x, y = widened(a), widened(b)
    left = _RULES["remainder"].compute(x, y)
    code.expect(result, near(left, 0))
    # Only the sign and the last seven bits count.
    whole = np.rint((np.fmod(x, 128 * y) - left) / y)
    low = code.op("SRem", quotient.type, quotient.held(), code.number(quotient.type, 128))
    code.expect(low, exactly(np.fmod(np.nan_to_num(whole), 128).astype(int), free=np.isnan(left)))
    code.cost = _COST


_WITH_POINTER: dict[str, Callable[[str, Code, Type], None]] = {
    "fract": _fract,
    "modf": _modf,
    "frexp": _frexp,
    "sincos": _sincos,
    "lgamma_r": _lgamma_r,
    "remquo": _remquo,
}
