"""Without AVX-512, llvmpipe rounds doubles to whole numbers with code that is meant for floats.

`rint(1.5)` is then 1, and `trunc` keeps the fraction of a number above 2**24. `floor` is right.
"""

from globargs.model.target import Target
from globargs.spirv.binary import std
from globargs.spirv.ir.program import Program
from globargs.spirv.passes.numerics.reals import Real
from globargs.spirv.passes.numerics.substitution import Table, substitute

SUMMARY = "computes rint, round, trunc and modf of doubles, which llvmpipe may get wrong"

# From here on, a double has no bits for a fraction.
_ALWAYS_WHOLE = 2.0**52


def _trunc(x: Real) -> Real:
    return abs(x).call(std.floor).signed_like(x)


def _rint(x: Real) -> Real:
    size = abs(x)
    return x.unless(size < _ALWAYS_WHOLE, (size + _ALWAYS_WHOLE - _ALWAYS_WHOLE).signed_like(x))


def _round(x: Real) -> Real:
    size = abs(x)
    below = size.call(std.floor)
    return (below + 1).unless(size - below < 0.5, below).signed_like(x)


def _modf(x: Real) -> tuple[Real, Real]:
    whole = _trunc(x)
    return (x - whole).unless(x.is_infinite(), 0).signed_like(x), whole


_TABLE: Table = {
    (std.trunc, 64): _trunc,
    (std.rint, 64): _rint,
    (std.round, 64): _round,
    (std.modf, 64): _modf,
}


def run(program: Program, target: Target) -> bool:
    return substitute(program, "whole_doubles", _TABLE, if_fuses=False)
