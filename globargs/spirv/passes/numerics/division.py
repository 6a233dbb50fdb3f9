"""Division and square roots, refined from a device's estimates. Most need a `mad` that fuses."""

import functools
import math
from collections.abc import Sequence

from globargs.spirv.binary import op, std
from globargs.spirv.ir.numbers import Number
from globargs.spirv.passes.numerics.reals import Real, branch

# Between this and its inverse, `_size` is far enough from both ends for nothing to be lost.
_LARGE = 2.0**100


def divide(a: Real, b: Real) -> Real:
    """Correctly rounded."""
    inverse = _rounded_inverse(b)
    result = _corrected(a, b, inverse)
    is_plain_divisor = (_size(b) < _LARGE) & (_size(b) > 1 / _LARGE)
    is_plain = (_size(b) < _LARGE) & (_size(a) > 1 / _LARGE) & (_size(result) > 1 / _LARGE)

    def carefully() -> Real:
        return branch(a.equals(0) & is_plain_divisor, lambda: a * b, lambda: _by_mantissas(a, b))

    return branch(is_plain, lambda: result, carefully)


def quotient(a: Real, b: Real) -> Real:
    """Cheaper, for a divisor of moderate size. A near tie may round the wrong way."""
    return _corrected(a, b, _inverse(b))


def _size(x: Real) -> Real:
    """A float that grows with |x|. For a double it is the high word, which compares faster."""
    if x.width == 32:
        return abs(x)
    code, high = x.code, (x.bits() >> 32).resized(32)
    return abs(Real(code, code.value(op.Bitcast, code.editor.type(op.TypeFloat, 32), high.id)))


def _inverse(b: Real) -> Real:
    """Within one unit in the last place."""
    estimate = b.call(std.native_recip)
    if b.width == 32:
        return estimate
    error = (-b).mad(estimate, 1)
    return estimate.mad(error.mad(error, error), estimate)


def _rounded_inverse(b: Real) -> Real:
    """Markstein showed that one step rounds it right, unless b's fraction is all ones."""
    inverse, ones = _inverse(b), (1 << b.fraction) - 1
    bits = inverse.mad((-b).mad(inverse, 1), inverse).bits()
    return b.with_bits((b.bits() & ones).equals(ones).choose(bits | 1, bits))


def _corrected(a: Real, b: Real, inverse: Real) -> Real:
    first = a * inverse
    return (-b).mad(first, a).mad(inverse, first)


def _by_mantissas(a: Real, b: Real) -> Real:
    power = a.exponent() - b.exponent()
    a, b = a.scaled(-a.exponent()), b.scaled(-b.exponent())
    near = _corrected(a, b, _rounded_inverse(b))
    result = rescaled(near, power, (-b).mad(near, a) * b) if a.width == 64 else near.scaled(power)
    # With zero, infinity or NaN, the estimate is exact.
    return result.unless(~(abs(near) > 0), a * b.call(std.native_recip))


def rescaled(rounded: Real, power: Number, lost: Real) -> Real:
    """A double times 2**power. If that rounds again, the sign of what was `lost` breaks a tie."""
    result = rounded.scaled(power)
    step = rounded - result.scaled(-power)
    is_tie = abs(step).equals(rounded.like(1).scaled(-power - (rounded.bias + rounded.fraction)))
    return result.unless(is_tie & (step * lost > 0), (rounded + step).scaled(power))


def sqrt(x: Real) -> Real:
    """Of a double, correctly rounded."""
    is_tiny = _size(x) < 1 / _LARGE
    square = x * x.like(1).unless(is_tiny, 2.0**256)
    estimate = square.call(std.native_rsqrt)
    root, half_inverse = square * estimate, estimate * 0.5
    error = (-half_inverse).mad(root, 0.5)
    root, half_inverse = root.mad(error, root), half_inverse.mad(error, half_inverse)
    root = (-root).mad(root, square).mad(half_inverse, root)
    # Tuckerman's test: the square must lie between the root's products with its two neighbours.
    bits = root.bits()
    above, below = (root.mad(x.with_bits(bits + n), -square).bits() >> 63 for n in (1, -1))
    bits += above + below - 1
    result = x.with_bits(is_tiny.choose(bits - (128 << x.fraction), bits))
    return x.unless(x < 0, math.nan).unless(x.is_positive_and_finite(), result)


def rsqrt(x: Real) -> Real:
    estimate = x.call(std.native_rsqrt)
    error = (-x * estimate).mad(estimate, 1)
    refined = (estimate * error).mad(error.mad(0.375, 0.5), estimate)
    return estimate.unless(x.is_positive_and_finite(), refined)


def _near_one(vector: Sequence[Real]) -> tuple[list[Real], Number]:
    """Scaled so that no square overflows or vanishes, and the power that undoes this."""
    power = functools.reduce(Number.at_least, (each.exponent() for each in vector))
    return [each.scaled(-power) for each in vector], power


def _sum_of_squares(vector: Sequence[Real]) -> Real:
    return functools.reduce(lambda total, x: x.mad(x, total), vector[1:], vector[0] * vector[0])


def length(vector: Sequence[Real]) -> Real:
    parts, power = _near_one(vector)
    return _sum_of_squares(parts).call(std.sqrt).scaled(power)


def distance(first: Sequence[Real], second: Sequence[Real]) -> Real:
    return length([a - b for a, b in zip(first, second, strict=True)])


def hypot(a: Real, b: Real) -> Real:
    return length([a, b]).unless(a.is_infinite() | b.is_infinite(), math.inf)


def normalize(vector: Sequence[Real]) -> list[Real]:
    parts = _near_one(vector)[0]
    is_infinite = _sum_of_squares(parts).is_infinite()
    parts = [
        x.unless(is_infinite, (x * 0).unless(x.is_infinite(), x.like(1).signed_like(x)))
        for x in parts
    ]
    total = _sum_of_squares(parts)
    factor = total.call(std.rsqrt).unless(total.equals(0), 1)
    return [x * factor for x in parts]


def smoothstep(low: Real, high: Real, x: Real) -> Real:
    share = ((x - low) / (high - low)).call(std.fclamp, 0, 1)
    return share * share * share.mad(-2, 3)
