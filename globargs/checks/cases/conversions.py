"""Conversions between numbers, with each rounding and with saturation."""

import itertools
from collections.abc import Iterator
from functools import partial

import numpy as np

from globargs.checks import types
from globargs.checks.answers import near
from globargs.checks.cases.precise import Function, widened
from globargs.checks.cases.shapes import both, scalars, vectors
from globargs.checks.code import Case, Code, Value
from globargs.checks.types import (
    F16,
    F32,
    F64,
    FLOATS,
    I32,
    I64,
    INTEGERS,
    NUMBERS,
    WIDTHS,
    Array,
    Type,
)

ROUNDINGS = ("", "RTE", "RTZ", "RTP", "RTN")
_TO_WHOLE: dict[str, Function] = dict(
    zip(ROUNDINGS, (np.trunc, np.rint, np.trunc, np.ceil, np.floor), strict=True)
)
_SATURATIONS = ("", "saturated")


def cases() -> Iterator[Case]:
    for to, saturation in itertools.product(INTEGERS, _SATURATIONS):
        for name, rounding in itertools.product(("ConvertFToU", "ConvertFToS"), ROUNDINGS):
            write = partial(_float_to_integer, name, to, rounding, saturation)
            yield from both(name, FLOATS, write, _detail(to, rounding, saturation))
        for name in "UConvert", "SConvert":
            write = partial(_between_integers, name, to, saturation)
            yield from both(name, _without(INTEGERS, to), write, _detail(to, saturation))
    for name, to in itertools.product(("SatConvertSToU", "SatConvertUToS"), INTEGERS):
        yield from both(name, INTEGERS, partial(_between_integers, name, to, ""), _detail(to))
    for to, rounding in itertools.product(FLOATS, ROUNDINGS):
        sources = {
            "ConvertUToF": INTEGERS,
            "ConvertSToF": INTEGERS,
            "FConvert": _without(FLOATS, to),
        }
        for name, kinds in sources.items():
            write = partial(_to_float, name, to, rounding)
            yield from both(name, kinds, write, _detail(to, rounding))
    for to in F16, F32:
        wider = [each for each in (I32, I64, F32, F64) if each.bits >= to.bits and each != to]
        yield from scalars("FConvert", wider, partial(_by_way_of, to), f"by way of {to.name}")
    yield from _bitcasts()


def _without(kinds: tuple[Type, ...], left_out: Type) -> list[Type]:
    return [each for each in kinds if each != left_out]


def _detail(to: Type, *manners: str) -> str:
    return " ".join(filter(None, ("to", to.name, *manners)))


def _converted(
    code: Code, name: str, to: Type, value: Value, rounding: str, saturation: str
) -> Value:
    result = code.op(name, to.times(value.type.lanes), value)
    if rounding:
        code.decorate(result, "FPRoundingMode", rounding)
    if saturation:
        code.decorate(result, "SaturatedConversion")
    return result


def _range(to: Type, is_signed: bool) -> "np.iinfo[np.int64]":
    return np.iinfo(f"{'i' if is_signed else 'u'}{to.bits // 8}")


def _float_to_integer(
    name: str, to: Type, rounding: str, saturation: str, code: Code, type_: Type
) -> None:
    (x,) = code.samples(type_)
    limits = _range(to, name.endswith("S"))
    whole = _TO_WHOLE[rounding](widened(x))
    wanted = np.clip(np.where(np.isnan(x), 0, whole), np.longdouble(limits.min), limits.max)
    if not saturation:
        x[wanted != whole] = wanted[wanted != whole] = 1
    result = _converted(code, name, to, code.given(type_, x), rounding, saturation)
    code.expect(result, wanted.astype(limits.dtype))


def _between_integers(name: str, to: Type, saturation: str, code: Code, type_: Type) -> None:
    value, x = code.sample(type_)
    if name in ("SConvert", "SatConvertSToU"):
        x = types.signed(x)
    if saturation or name.startswith("Sat"):
        limits = _range(to, name in ("SConvert", "SatConvertUToS"))
        x = np.clip(x.astype(object), limits.min, limits.max).astype(limits.dtype)
    code.expect(_converted(code, name, to, value, "", saturation), x)


def rounded(exact: Array, to: Type, rounding: str) -> Array:
    """`exact` is in `long double`."""
    # numpy would round twice on the way to a half.
    unit = (
        np.finfo(to.dtype).nmant + 1 - np.frexp(np.maximum(abs(exact), np.finfo(to.dtype).tiny))[1]
    )
    result = np.ldexp(_TO_WHOLE[rounding or "RTE"](np.ldexp(exact, unit)), -unit)
    largest = np.finfo(to.dtype).max
    low = -largest if rounding in ("RTZ", "RTP") else -np.inf
    high = largest if rounding in ("RTZ", "RTN") else np.inf
    return np.where(np.isinf(exact), exact, np.clip(result, low, high)).astype(to.dtype)


def near_ties(code: Code, type_: Type, to: Type) -> Array:
    """Samples, of which some lie just beside the middle of two neighbours of the narrower type."""
    (x,) = code.samples(type_)
    if type_.kind == "f" and to.bits < type_.bits:
        tail = x[-code.items // 8 :]
        below = code.random.standard_normal(tail.shape).astype(to.dtype)
        middle = below.astype(x.dtype) + np.spacing(below).astype(x.dtype) / 2
        tail[:] = middle + np.spacing(middle) * code.random.integers(-1, 2, tail.shape)
    return x


def _to_float(name: str, to: Type, rounding: str, code: Code, type_: Type) -> None:
    x = near_ties(code, type_, to)
    result = _converted(code, name, to, code.given(type_, x), rounding, "")
    exact = widened(types.signed(x) if name == "ConvertSToF" else x)
    code.expect(result, near(widened(rounded(exact, to, rounding)), 0))


def _by_way_of(middle: Type, code: Code, type_: Type) -> None:
    """A compiler is tempted to leave out the first conversion, and so its rounding."""
    numbers = code.random.integers(0, 1 << min(middle.bits - 1, 30), (code.items, 1))
    if type_.kind == "f":
        numbers = (numbers + 1 - 2.0**-7).astype(type_.dtype)
    name = "FConvert" if type_.kind == "f" else "ConvertSToF"
    between, wanted = (
        code.op(name, middle, code.given(type_, numbers)),
        numbers.astype(middle.dtype),
    )
    code.expect(code.op("ConvertFToS", I32, between), wanted)
    wider = between if middle == F32 else code.op("FConvert", F32, between)
    code.expect(code.op("FConvert", F64, wider), wanted)


def _bitcasts() -> Iterator[Case]:
    for source, to in itertools.permutations(NUMBERS, 2):
        write = partial(_bitcast, to)
        if source.bits >= to.bits:
            yield from scalars("Bitcast", [source], write, _detail(to))
        if source.bits < to.bits:
            yield from vectors("Bitcast", [source], write, _detail(to), [to.bits // source.bits])
        widths = [lanes for lanes in WIDTHS if lanes * source.bits / to.bits in WIDTHS]
        yield from vectors("Bitcast", [source], write, f"{_detail(to)}xN", widths)


def _bitcast(element: Type, code: Code, type_: Type) -> None:
    value, x = code.sample(type_)
    to = element.times(type_.lanes * type_.bits // element.bits)
    code.expect(code.op("Bitcast", to, value), x.view(to.dtype))
