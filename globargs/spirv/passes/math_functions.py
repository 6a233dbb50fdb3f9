"""Functions that Mesa or its library gets wrong for some operands, or lacks, on every device."""

import math
from functools import partial

from globargs.model.target import Target
from globargs.spirv.binary import op, std
from globargs.spirv.binary.named import Operands
from globargs.spirv.ir.numbers import Number, Truth
from globargs.spirv.ir.program import Program
from globargs.spirv.passes.numerics import division, special
from globargs.spirv.passes.numerics.reals import Real
from globargs.spirv.passes.numerics.substitution import DIVIDE, Formula, Scalar, Table, substitute

SUMMARY = "replaces math functions that the driver gets wrong for some operands"

_MOST = (1 << 63) - 1


def _keeping_zero(which: int, x: Real) -> Real:
    return x.call(which).unless(x.equals(0), x)


def _sign(x: Real) -> Real:
    return x.like(1).signed_like(x).unless(x.equals(0), x).unless(x.is_nan(), 0)


def _nextafter(x: Real, y: Real) -> Real:
    # A comparison would take any two subnormal floats for zeros.
    are_zeros = ((x.bits() | y.bits()) << 1).equals(0)
    return x.call(std.nextafter, y).unless(are_zeros, y)


def _fract(x: Real) -> tuple[Real, Real]:
    whole = x.call(std.floor)
    part = (x - whole).at_most(1 - 2.0 ** -(x.fraction + 1))
    return part.unless(x.equals(0) | x.is_infinite(), x.like(0).signed_like(x)), whole


def _with_zero(a: Real, b: Real) -> Real:
    """A division of which one operand is the constant zero, which Mesa simplifies too far."""
    by_zero, unit = a * b.like(math.inf).signed_like(b), b.like(1).signed_like(b)
    return (a / b).unless(a.equals(0), a * unit).unless(b.equals(0), by_zero).unless(b.is_nan(), b)


def _mad_sat(a: Number, b: Number, c: Number) -> Number:
    code, low = a.code, a * b + c
    high = Number(code, code.standard(std.s_mul_hi, code.program.type_of(a.id), a.id, b.id))
    carries = Truth(code, code.compare(op.ULessThan, low.id, c.id))
    high = carries.choose(high + 1, high) - (c >> 63)
    return (high + (low >> 63)).equals(0).choose(low, (high >> 63) + _MOST)


def _ilogb(x: Real) -> Number:
    return Number(x.code, x.code.standard(std.ilogb, x.code.editor.integer_type(32), x.id))


def _sincos(x: Real) -> tuple[Real, Real]:
    return x.call(std.sin), x.call(std.cos)


def _as_float(formula: Formula, x: Real, *others: Scalar) -> list[Scalar]:
    result = formula(x.resized(32), *others)
    parts = [result] if isinstance(result, Scalar) else result
    return [each.resized(16) if isinstance(each, Real) else each for each in parts]


def _normalize(vector: list[Real]) -> list[Real]:
    if vector[0].width == 16:
        return [each.resized(16) for each in division.normalize([x.resized(32) for x in vector])]
    return division.normalize(vector)


def _calling(which: int) -> Formula:
    return lambda x, *others: x.call(which, *others)


_OF_ANY_WIDTH: dict[int, Formula] = {
    DIVIDE: _with_zero,
    std.sign: _sign,
    std.nextafter: _nextafter,
    std.fract: _fract,
    std.normalize: _normalize,
}
_GAMMA: dict[int, Formula] = {
    std.tgamma: special.tgamma,
    std.lgamma: lambda x: special.lgamma(x)[0],
    std.lgamma_r: special.lgamma,
}
_OF_HALVES: dict[int, Formula] = {
    **_GAMMA,
    **{which: _calling(which) for which in (std.ldexp, std.rsqrt)},
    std.ilogb: _ilogb,
    std.sincos: _sincos,
}
# chipStar uses the native functions on doubles under -ffast-math. Mesa has them only for floats.
_NATIVE = ("sin", "cos", "tan", "exp", "exp2", "exp10", "log", "log2", "log10", "powr")
_OF_DOUBLES: dict[int, Formula] = {
    **_GAMMA,
    **{n: partial(_keeping_zero, n) for n in (std.sin, std.tan, std.atan, std.atanpi)},
    **{n: partial(_keeping_zero, n) for n in (std.erf, std.expm1)},
    **{getattr(std, f"native_{n}"): _calling(getattr(std, n)) for n in (*_NATIVE, "sqrt", "rsqrt")},
    std.native_divide: Real.__truediv__,
    std.native_recip: lambda x: 1 / x,
    std.sincos: _sincos,
    std.s_mad_sat: _mad_sat,
}
_TABLE: Table = {
    **{(n, width): formula for n, formula in _OF_ANY_WIDTH.items() for width in (16, 32, 64)},
    **{(n, 16): partial(_as_float, formula) for n, formula in _OF_HALVES.items()},
    **{(n, 32): formula for n, formula in _GAMMA.items()},
    **{(n, 64): formula for n, formula in _OF_DOUBLES.items()},
}


def run(program: Program, target: Target) -> bool:
    return substitute(program, "math_functions", _TABLE, _divisions_with_zero(program))


def _divisions_with_zero(program: Program) -> set[int]:
    index = program.index
    zeros = set(index.by_id(index.declarations(op.ConstantNull)))
    widths = {each.id: each.width for each in index.each(op.TypeFloat)}
    for result, at in index.by_id(index.declarations(op.Constant)).items():
        width = widths.get(index.type_at(at))
        if width and program.number(result) in (0, 1 << width - 1):
            zeros.add(result)
    vectors = set(index.by_id(index.find(op.TypeVector)))
    for each in index.views(index.declarations(op.ConstantComposite)):
        if index.type_at(each.at) in vectors and not zeros.isdisjoint(each.constituents):
            zeros.add(each.id)
    fields = Operands.operand_1, Operands.operand_2
    return {at for field in fields for at in index.where(field, zeros, index.code(op.FDiv))}
