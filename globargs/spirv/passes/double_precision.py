"""radeonsi divides doubles and takes their roots with instructions that only estimate.

The results have about the digits of a float, and so has each function of Mesa's library that
divides. We refine the estimates, and bring our own versions of those functions.
"""

from functools import partial

from globargs.model.target import Target
from globargs.spirv.binary import op, std
from globargs.spirv.ir.program import Program
from globargs.spirv.passes.numerics import angles, division, logarithms, special
from globargs.spirv.passes.numerics.substitution import DIVIDE, Formula, substitute

SUMMARY = "gives division, roots and math functions of doubles all their digits"

_FORMULAS: dict[int, Formula] = {
    DIVIDE: division.divide,
    std.sqrt: division.sqrt,
    std.rsqrt: division.rsqrt,
    std.hypot: division.hypot,
    std.length: division.length,
    std.distance: division.distance,
    std.smoothstep: division.smoothstep,
    std.log: logarithms.log,
    std.log2: logarithms.log2,
    std.log10: logarithms.log10,
    std.log1p: logarithms.log1p,
    std.asinh: logarithms.asinh,
    std.acosh: logarithms.acosh,
    std.atanh: logarithms.atanh,
    std.tanh: logarithms.tanh,
    std.rootn: logarithms.rootn,
    std.asin: angles.asin,
    std.acos: angles.acos,
    std.atan: angles.atan,
    std.atan2: angles.atan2,
    std.asinpi: partial(angles.in_turns, std.asin),
    std.acospi: partial(angles.in_turns, std.acos),
    std.atanpi: partial(angles.in_turns, std.atan),
    std.atan2pi: partial(angles.in_turns, std.atan2),
    std.tan: partial(angles.ratio, std.sin, std.cos),
    std.tanpi: partial(angles.ratio, std.sinpi, std.cospi),
    std.erf: special.erf,
    std.erfc: special.erfc,
}
_TABLE = {(which, 64): formula for which, formula in _FORMULAS.items()}


def run(program: Program, target: Target) -> bool:
    divisions = program.index.code(op.FDiv)
    return substitute(program, "double_precision", _TABLE, divisions, if_fuses=True)
