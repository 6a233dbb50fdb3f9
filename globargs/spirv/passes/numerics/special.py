"""The error function and the gamma function."""

import math

from globargs.spirv.binary import std
from globargs.spirv.ir.numbers import Number, Truth
from globargs.spirv.passes.numerics import coefficients
from globargs.spirv.passes.numerics.division import quotient
from globargs.spirv.passes.numerics.reals import Real, branch

_STIRLING_FROM = 12
# By width. Beyond these the gamma function is infinite or zero, and its factors are not yet.
_GAMMA_ENDS = {32: 45, 64: 200}


def _erf_to_one(x: Real) -> Real:
    return x.mad((x * x).polynomial(coefficients.ERF), x)


def _erfc_from_half(x: Real) -> Real:
    """It needs a `mad` that fuses."""
    x = x.at_most(28)
    square = x * x
    factor = quotient(quotient(x - 4, x + 4).polynomial(coefficients.ERFC), x.mad(2, 1))
    return factor.mad((-x).mad(x, square), factor) * (-square).call(std.exp)


def erf(x: Real) -> Real:
    size = abs(x)
    result = branch(size < 1, lambda: _erf_to_one(size), lambda: 1 - _erfc_from_half(size))
    return result.signed_like(x)


def erfc(x: Real) -> Real:
    def far() -> Real:
        tail = _erfc_from_half(abs(x))
        return tail.unless(x < 0, 2 - tail)

    return branch(abs(x) < 0.5, lambda: 1 - _erf_to_one(x), far)


def _from_two(x: Real) -> tuple[Real, Real, Truth]:
    """lgamma(2 + f) for x's fraction f, and the product of the steps between the two.

    The gamma function of x is the other's times that product, or divided by it if the last holds.
    """
    code, whole = x.code, x.call(std.rint)
    fraction, is_below = x - whole, whole < 2

    def step(number: int, so_far: int) -> int:
        return (Real(code, so_far) * (fraction + (x.like(Number(code, number)) + start))).id

    start, steps = whole.at_most(2), abs(whole - 2).whole()
    product = Real(code, code.fold(x.like(1).id, steps.like(0).id, steps.id, step))
    return fraction * fraction.polynomial(coefficients.LGAMMA), product, is_below


def _beyond_stirling(x: Real) -> Real:
    inverse = 1 / x
    return inverse * (inverse * inverse).polynomial(coefficients.STIRLING)


def _is_pole(x: Real) -> Truth:
    return (x < 0) & x.equals(x.call(std.rint))


def tgamma(x: Real) -> Real:
    def near() -> Real:
        logarithm, product, is_below = _from_two(x)
        start = logarithm.call(std.exp)
        return (start * product).unless(is_below, start / product)

    def far() -> Real:
        size = abs(x).at_most(_GAMMA_ENDS[x.width])
        root = size.call(std.pow, size.mad(0.5, -0.25))
        rest = _beyond_stirling(size).call(std.exp) * math.sqrt(2 * math.pi)
        rest *= root * (-size).call(std.exp)
        reflected = math.pi / (x.call(std.sinpi) * size * rest) / root
        return (rest * root).unless(x < 0, reflected)

    result = branch(abs(x) < _STIRLING_FROM, near, far)
    return result.unless(x.equals(0), x.like(math.inf).signed_like(x)).unless(_is_pole(x), math.nan)


def lgamma(x: Real) -> tuple[Real, Number]:
    """With the sign of the gamma function."""

    def near() -> Real:
        logarithm, product, is_below = _from_two(x)
        steps = abs(product).call(std.log)
        return logarithm + steps.unless(is_below, -steps)

    def far() -> Real:
        size = abs(x)
        rest = _beyond_stirling(size) + (math.log(2 * math.pi) - 1) / 2
        result = (size - 0.5).mad(size.call(std.log) - 1, rest)
        return branch(
            x < 0,
            lambda: -(abs(x.call(std.sinpi)) * size / math.pi).call(std.log) - result,
            lambda: result,
        )

    result = branch(abs(x) < _STIRLING_FROM, near, far).unless(_is_pole(x), math.inf)
    half = x.call(std.floor) * 0.5
    is_negative = (x.bits() < 0) & (x.equals(0) | (half > half.call(std.floor)))
    sign = x.like(1).unless(is_negative, -1).unless(_is_pole(x), 0)
    return result, sign.whole()
