"""Logarithms of doubles, and what is made of them. These need a `mad` that fuses."""

import math
import struct

from globargs.spirv.binary import std
from globargs.spirv.ir.numbers import Number
from globargs.spirv.passes.numerics import coefficients
from globargs.spirv.passes.numerics.coefficients import LN_2, LOG2_E, LOG10_2, LOG10_E, ONE
from globargs.spirv.passes.numerics.division import quotient
from globargs.spirv.passes.numerics.reals import Real

Pair = tuple[float, float]
_ONE_BITS, _ROOT_OF_HALF_BITS = struct.unpack("<2Q", struct.pack("<2d", 1, math.sqrt(0.5)))
# Beyond this, adding one changes no logarithm.
_HUGE = 2.0**60


def _split(x: Real) -> tuple[Real, Real]:
    """k and f such that x is 2**k * (1 + f), with f as near to zero as can be."""
    is_subnormal = x.bits() < 1 << x.fraction
    bits = x.unless(is_subnormal, x * 2.0**64).bits() + (_ONE_BITS - _ROOT_OF_HALF_BITS)
    power = (bits >> x.fraction).resized(32) - x.bias
    mantissa = x.with_bits((bits & (1 << x.fraction) - 1) + _ROOT_OF_HALF_BITS)
    return x.like(is_subnormal.choose(power - 64, power)), mantissa - 1


def _beyond_linear(f: Real) -> Real:
    """log(1 + f) - f, from log(1 + f) = 2 * atanh(f / (2 + f))."""
    ratio, half_square = quotient(f, f + 2), f * f * 0.5
    square = ratio * ratio
    series = square.polynomial([2 * each for each in coefficients.ATANH])
    return ratio.mad(square.mad(series, half_square), -half_square)


def _joined(x: Real, power: Real, unit: Pair, high: Real, low: Real) -> Real:
    """power * unit + high + low, as the logarithm of x."""
    total = power.mad(unit[0], high)
    lost = power.mad(unit[0], -total) + high
    special = x.unless(x < 0, math.nan).unless(x.equals(0), -math.inf)
    return special.unless(x.is_positive_and_finite(), total + (lost + power.mad(unit[1], low)))


def log(x: Real) -> Real:
    power, f = _split(x)
    return _joined(x, power, LN_2, f, _beyond_linear(f))


def _in_base(x: Real, of_two: Pair, of_e: Pair) -> Real:
    power, f = _split(x)
    high = f * of_e[0]
    low = _beyond_linear(f).mad(of_e[0], f.mad(of_e[1], f.mad(of_e[0], -high)))
    return _joined(x, power, of_two, high, low)


def log2(x: Real) -> Real:
    return _in_base(x, ONE, LOG2_E)


def log10(x: Real) -> Real:
    return _in_base(x, LOG10_2, LOG10_E)


def log1p(x: Real) -> Real:
    rounded = x + 1
    power, f = _split(rounded)
    is_small = power.equals(0)
    f = f.unless(is_small, x)
    lost = ((x - (rounded - 1)) * rounded.call(std.native_recip)).unless(is_small, 0)
    return _joined(rounded, power, LN_2, f, _beyond_linear(f) + lost).signed_like(x)


def _log_of_sum(size: Real, excess: Real) -> Real:
    """log(1 + excess), which is log(2 * size) where the excess may have overflowed."""
    is_huge = size > _HUGE
    return excess.unless(is_huge, size).call(std.log1p) + size.like(0).unless(is_huge, LN_2[0])


def asinh(x: Real) -> Real:
    size = abs(x)
    excess = size + quotient(x * x, x.mad(x, 1).call(std.sqrt) + 1)
    return _log_of_sum(size, excess).signed_like(x)


def acosh(x: Real) -> Real:
    over = x - 1
    return _log_of_sum(x, over + over.mad(over, over * 2).call(std.sqrt)).unless(x < 1, math.nan)


def atanh(x: Real) -> Real:
    size = abs(x)
    return ((size * 2 / (1 - size)).call(std.log1p) * 0.5).signed_like(x)


def tanh(x: Real) -> Real:
    grown = (abs(x).at_most(20) * 2).call(std.expm1)
    return quotient(grown, grown + 2).signed_like(x)


def rootn(x: Real, n: Number) -> Real:
    size, degree = abs(x), x.like(n)
    power = quotient(x.like(1), degree)
    root = size.call(std.pow, power)
    lost = (-power).mad(degree, 1) * power
    is_plain = size.is_positive_and_finite() & root.is_positive_and_finite()
    root = root.unless(is_plain, root.mad(lost * size.call(std.log), root))
    is_even = (n & 1).equals(0)
    return root.unless(~is_even, root.signed_like(x)).unless(
        n.equals(0) | (is_even & (x < 0)), math.nan
    )
