"""Trigonometric functions of doubles."""

import math

from globargs.spirv.binary import op, std
from globargs.spirv.ir.numbers import Number, Truth
from globargs.spirv.passes.numerics import coefficients
from globargs.spirv.passes.numerics.reals import Real


def _short_of(turns: float, angle: Real) -> Real:
    """turns * pi - angle."""
    high, low = coefficients.PI
    return (turns * low - angle) + turns * high


def _atan_to_one(x: Real) -> Real:
    square = x * x
    return (x * square).mad(square.polynomial(coefficients.ATAN), x)


def atan(x: Real) -> Real:
    size = abs(x)
    angle = _atan_to_one(size.unless(size > 1, 1 / size))
    return angle.unless(size > 1, _short_of(0.5, angle)).signed_like(x)


def atan2(y: Real, x: Real) -> Real:
    up, across = abs(y), abs(x)
    is_steep = up > across
    slope = up.unless(is_steep, across) / across.unless(is_steep, up)
    angle = _atan_to_one(slope.unless(up.equals(across), x.like(1).unless(up.equals(0), 0)))
    is_left = x.bits() < 0
    flat = angle.unless(is_left, _short_of(1, angle))
    return flat.unless(is_steep, _short_of(0.5, angle.unless(is_left, -angle))).signed_like(y)


def _asin_parts(x: Real) -> tuple[Truth, Real, Real]:
    """The sum of the two is asin |x| if that is small, and else half of acos |x|."""
    size = abs(x)
    is_small = size < 0.5
    square = size.mad(-0.5, 0.5).unless(is_small, x * x)
    sine = square.call(std.sqrt).unless(is_small, size)
    return is_small, sine, sine * square * square.polynomial(coefficients.ASIN)


def asin(x: Real) -> Real:
    is_small, sine, rest = _asin_parts(x)
    high, low = coefficients.PI
    large = sine.mad(-2, high / 2) + rest.mad(-2, low / 2)
    return large.unless(is_small, sine + rest).signed_like(x)


def acos(x: Real) -> Real:
    is_small, sine, rest = _asin_parts(x)
    angle = sine + rest
    large = (angle * 2).unless(x < 0, _short_of(1, angle * 2))
    return large.unless(is_small, _short_of(0.5, angle.signed_like(x)))


def in_turns(which: int, x: Real, *others: Real) -> Real:
    return x.call(which, *others) / math.pi


def ratio(sine: int, cosine: int, x: Real) -> Real:
    return x.call(sine) / x.call(cosine)


def _high_product(a: Number, b: Number | int) -> Number:
    word = a.code.program.type_of(a.id)
    return Number(a.code, a.code.standard(std.u_mul_hi, word, a.id, a.like(b).id))


def _window(first: Number) -> list[Number]:
    """192 bits of 2 / pi, from this one on."""
    wide = first.resized(64)
    words = [wide.like(word) for word in coefficients.TWO_OVER_PI]
    for step in 16, 8, 4, 2, 1:
        stays = (first & 64 * step).equals(0)
        moved = zip(words[: step + 3], [*words[step:], *words], strict=False)
        words = [stays.choose(here, there) for here, there in moved]
    shift = first & 63
    return [words[n] << shift | words[n + 1] >> 1 >> (shift ^ 63) for n in range(3)]


def _reduced(x: Real) -> tuple[Real, Number]:
    """x less the nearest multiple of pi / 2, and which multiple. It is Payne and Hanek's way."""
    unit = 1 << x.fraction
    mantissa = x.bits() & unit - 1 | unit
    # Earlier bits would only add whole turns.
    first, second, third = _window((x.exponent() + (64 - x.fraction - 2)).at_least(0))
    carried = _high_product(mantissa, third)
    low = mantissa * second + carried
    carry = Truth(x.code, x.code.compare(op.ULessThan, low.id, carried.id))
    high = mantissa * first + _high_product(mantissa, second) + carry.choose(low.like(1), 0)
    quarter = ((high + (1 << 61)) >> 62).resized(32)
    high, low = high << 2 | low >> 62, low << 2
    is_short = high < 0
    high, low = is_short.choose(high ^ -1, high), is_short.choose(low ^ -1, low)
    zeros = high.leading_zeros().resized(32)
    fraction = high << zeros | low >> 1 >> (zeros ^ 63)
    radians = x.like(_high_product(fraction, coefficients.QUARTER_PI_BITS) >> 1)
    angle = x.with_bits(radians.bits() - ((zeros + 62).resized(64) << x.fraction))
    is_negative = x.bits() < 0
    angle = angle.unless(is_short, -angle)
    needs_it = (abs(x) > math.pi / 4) & ~x.is_infinite()
    quarter = needs_it.choose(is_negative.choose(-quarter, quarter), 0)
    return x.unless(needs_it, angle.unless(is_negative, -angle)), quarter


def wave(lead: int, x: Real) -> Real:
    """The sine of x plus so many quarter turns, for a driver that is right only up to pi / 4."""
    code, (angle, quarter) = x.code, _reduced(x)
    place, quarter = code.variable(x.type), quarter + lead
    sine = Real(code, code.standard(std.sincos, x.type, angle.id, place))
    value = Real(code, code.load(place)).unless((quarter & 1).equals(0), sine)
    return (-value).unless((quarter & 2).equals(0), value)


def tan(x: Real) -> Real:
    angle, quarter = _reduced(x)
    tangent = angle.call(std.tan)
    return (-1 / tangent).unless((quarter & 1).equals(0), tangent)
