"""Real functions in `long double`, which is more precise than any result that they judge."""

import ctypes
from collections.abc import Callable
from fractions import Fraction

import numpy as np

from globargs.checks.types import Array

PI = np.arccos(np.longdouble(-1))
Function = Callable[..., Array]


def widened(values: Array) -> Array:
    return values.astype(np.longdouble)


def from_c(name: str, count: int = 1) -> Function:
    """For what numpy lacks. ctypes rounds the result to a double."""
    function = getattr(ctypes.CDLL("libm.so.6"), f"{name}l")
    function.restype, function.argtypes = ctypes.c_longdouble, [ctypes.c_longdouble] * count
    return lambda *operands: widened(np.frompyfunc(function, count, 1)(*operands))


def fused(a: Array, b: Array, c: Array) -> Array:
    """`a * b + c`, rounded so that one more rounding, to the operands' type, is as good as one."""

    def one(*operands: float) -> np.longdouble:
        x, y, z = map(Fraction, operands)
        exact = x * y + z
        excess = max(exact.numerator.bit_length() - 60, 0)
        kept, lost = divmod(abs(exact.numerator), 1 << excess)
        size = np.ldexp(
            np.longdouble(kept | bool(lost)), excess + 1 - exact.denominator.bit_length()
        )
        return np.longdouble(-size if exact < 0 else size)

    result: Array = widened(a) * b + c
    is_plain = np.isfinite(result) & (a != 0) & (b != 0)
    operands = (each[is_plain].tolist() for each in (a, b, c))
    result[is_plain] = list(map(one, *operands))
    return result


def sinpi(x: Array) -> Array:
    turn = np.fmod(abs(x), 2)
    half = np.fmod(turn, 1)
    size = np.sin(PI * np.minimum(half, 1 - half))
    return np.asarray(np.where((turn > 1) ^ np.signbit(x), -size, size))


def cospi(x: Array) -> Array:
    turn = np.fmod(abs(x), 2)
    return np.asarray(np.sin(PI * (0.5 - np.minimum(turn, 2 - turn))))


def powr(x: Array, y: Array) -> Array:
    is_undefined = (x < 0) | np.isnan(x) | np.isnan(y) | ((x == 1) & np.isinf(y))
    is_undefined |= (y == 0) & ((x == 0) | np.isinf(x))
    return np.where(is_undefined, np.nan, abs(x) ** y)


def rootn(x: Array, n: Array) -> Array:
    size, is_odd = abs(x) ** (1 / n), np.fmod(n, 2) != 0
    return np.where(
        (n == 0) | ((x < 0) & ~is_odd), np.nan, np.where(is_odd, np.copysign(size, x), size)
    )


def round_away(x: Array) -> Array:
    whole = np.trunc(x)
    return np.where(abs(x - whole) >= 0.5, whole + np.sign(x), whole)


def logb(x: Array) -> Array:
    return np.where(np.isfinite(x) & (x != 0), np.frexp(x)[1] - 1, np.log(abs(x)))
