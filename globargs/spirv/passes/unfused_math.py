"""llvmpipe rounds the product in an `fma` of doubles, which must be exact.

Mesa's library counts on that to reduce an angle, and has faults in parts that only llvmpipe uses.
"""

import math
from functools import partial

from globargs.model.target import Target
from globargs.spirv.binary import std
from globargs.spirv.ir.numbers import Number
from globargs.spirv.ir.program import Program
from globargs.spirv.passes.numerics import angles, division
from globargs.spirv.passes.numerics.reals import Real
from globargs.spirv.passes.numerics.substitution import Table, substitute

SUMMARY = "computes fma, ldexp and the sines of large doubles on a device that does not fuse"

# A term that is this many powers of two below the other only tells which way to round.
_NEGLIGIBLE = 250


def _halves(x: Real) -> tuple[Real, Real]:
    spread = x * (2.0**27 + 1)
    high = spread - (spread - x)
    return high, x - high


def _exact_product(a: Real, b: Real) -> tuple[Real, Real]:
    (a_high, a_low), (b_high, b_low), product = _halves(a), _halves(b), a * b
    return product, a_high * b_high - product + a_high * b_low + a_low * b_high + a_low * b_low


def _exact_sum(a: Real, b: Real) -> tuple[Real, Real]:
    total = a + b
    from_b = total - a
    return total, (a - (total - from_b)) + (b - from_b)


def _sum_rounded_to_odd(a: Real, b: Real) -> Real:
    total, lost = _exact_sum(a, b)
    bits = total.bits()
    truncated = ((bits ^ lost.bits()) < 0).choose(bits - 1, bits)
    return a.with_bits(truncated | 1).unless(lost.equals(0), total)


def _double_fma(a: Real, b: Real, c: Real) -> Real:
    """Boldo and Melquiond's way, on operands that are scaled so that it loses nothing."""
    power = a.exponent() + b.exponent()
    gap = c.exponent() - power
    addend = c.scaled(gap.at_least(-_NEGLIGIBLE) - c.exponent())
    high, low = _exact_product(a.scaled(-a.exponent()), b.scaled(-b.exponent()))
    total, lost = _exact_sum(addend, high)
    result, lost = _exact_sum(total, _sum_rounded_to_odd(lost, low))
    result = division.rescaled(result, power, lost)
    has_product = abs(a).is_positive_and_finite() & abs(b).is_positive_and_finite()
    is_only_c = (gap > _NEGLIGIBLE) & ~c.equals(0) | ~(abs(c) < math.inf)
    return result.unless(is_only_c, c).unless(c.equals(0), a * b).unless(~has_product, a * b + c)


def _narrow_fma(a: Real, b: Real, c: Real) -> Real:
    """The library is right, but for the sign of a zero."""
    return a.call(std.fma, b, c).unless(a.equals(0) | b.equals(0), a * b + c)


def _ldexp(x: Real, power: Number) -> Real:
    """In three steps. The small one comes first, so that only one of them rounds."""
    steps = []
    power = power.at_least(-3000).at_most(3000)
    for _ in range(3):
        steps.append(power.at_least(1 - x.bias).at_most(x.bias))
        power -= steps[-1]
    for step in reversed(steps):
        x *= x.with_bits((step + x.bias).resized(64) << x.fraction)
    return x


_TABLE: Table = {
    (std.fma, 64): _double_fma,
    (std.fma, 32): _narrow_fma,
    (std.fma, 16): _narrow_fma,
    (std.ldexp, 64): _ldexp,
    (std.sin, 64): partial(angles.wave, 0),
    (std.cos, 64): partial(angles.wave, 1),
    (std.tan, 64): angles.tan,
}


def run(program: Program, target: Target) -> bool:
    return substitute(program, "unfused_math", _TABLE, if_fuses=False)
