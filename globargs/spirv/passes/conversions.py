"""Conversions between floats that Mesa gets wrong.

It takes two in a row for one, so that `(double)(float)x` rounds nothing. radeonsi cannot widen a
half to a double. And narrowing a double goes wrong with a stated rounding, or if it gives a half.
"""

from functools import partial

from globargs.model.target import Target
from globargs.spirv.analysis import pointers
from globargs.spirv.binary import op, std
from globargs.spirv.binary.enums import Decoration, Rounding
from globargs.spirv.binary.named import Operands
from globargs.spirv.ir.builder import Builder, replace_each
from globargs.spirv.ir.code import Instruction
from globargs.spirv.ir.numbers import Number, Truth
from globargs.spirv.ir.program import Program
from globargs.spirv.passes.numerics.reals import NO_LIBERTIES, Real

SUMMARY = "makes each conversion between floats round as it is written"

_HALF_STORES = (
    *(std.vstore_half, std.vstore_halfn, std.vstorea_halfn),
    *(std.vstore_half_r, std.vstore_halfn_r, std.vstorea_halfn_r),
)
_LEAST_NORMAL = 1 << 23


def run(program: Program, target: Target) -> bool:
    return _through_floats(program) | _kept_apart(program)


def _kept_apart(program: Program) -> bool:
    """Mesa merges two conversions only if neither forbids it."""
    index = program.index
    conversions = list(index.code(op.FConvert))
    if index.has(op.ConvertFToS, op.ConvertFToU):
        conversions += index.code(op.ConvertSToF, op.ConvertUToF)
    stated = {*index.decorated(Decoration.FAST_MATH), *program.editor.forgotten}
    free = [result for result in index.by_id(conversions) if result not in stated]
    for result in free:
        program.editor.add(op.Decorate, result, Decoration.FAST_MATH, NO_LIBERTIES)
    return bool(free)


def _through_floats(program: Program) -> bool:
    index = program.index
    widths = {each.width for each in index.each(op.TypeFloat)}
    if 64 not in widths or not (16 in widths or index.decorated(Decoration.ROUNDING)):
        return False
    stores = index.where(Operands.instruction, _HALF_STORES, index.code(op.ExtInst))
    functions = program.functions_at([*index.code(op.FConvert), *stores])
    return replace_each(program, functions, partial(_is_wrong, program), _repair)


def _width(program: Program, value: int) -> int:
    return program.bits(program.scalar_type(program.type_of(value)))


def _rounding(program: Program, each: Instruction) -> int:
    marks = program.index.views(program.decorations(each.id))
    stated = (mark.parameter for mark in marks if mark.decoration == Decoration.ROUNDING)
    return next(stated, Rounding.TO_NEAREST)


def _is_wrong(program: Program, each: Instruction) -> bool:
    if each.opcode == op.FConvert:
        widths = _width(program, each.operand), _width(program, each.id)
        is_directed = widths == (64, 32) and _rounding(program, each) != Rounding.TO_NEAREST
        return is_directed or sorted(widths) == [16, 64]
    is_store = pointers.is_standard(program, each) and each.instruction in _HALF_STORES
    return is_store and _width(program, each.arguments[0]) == 64


def _repair(code: Builder, each: Instruction) -> int | None:
    program = code.program
    source = each.operand if each.opcode == op.FConvert else each.arguments[0]
    parts = [Real(code, part) for part in code.components(source)]
    is_final = each.opcode == op.FConvert and _width(program, each.id) == 32
    if is_final:
        singles = [_directed(part, _rounding(program, each)) for part in parts]
    else:
        singles = [part.resized(32) if part.width == 16 else _to_odd(part) for part in parts]
    type_id = singles[0].type
    type_id = code.editor.type(op.TypeVector, type_id, len(parts)) if parts[1:] else type_id
    value = code.assemble(type_id, [single.id for single in singles])
    if is_final:
        code.editor.forgotten.add(each.id)
        return value
    each.rename({source: value})
    code.keep(each)
    return None


def _truncated(x: Real) -> tuple[Real, Number, Truth]:
    """Some float, the bits of x rounded towards zero, and whether that lost anything."""
    nearest = x.resized(32)
    back, bits = abs(nearest.resized(64)), nearest.bits()
    return nearest, (back > abs(x)).choose(bits - 1, bits), (back > abs(x)) | (back < abs(x))


def _directed(x: Real, rounding: int) -> Real:
    single, bits, is_inexact = _truncated(x)
    if rounding != Rounding.TO_ZERO:
        bits = (is_inexact & (x > 0 if rounding == Rounding.UP else x < 0)).choose(bits + 1, bits)
    return single.with_bits(bits)


def _to_odd(x: Real) -> Real:
    """Rounding this float to a half, in any way, is as good as rounding x."""
    single, bits, is_inexact = _truncated(x)
    # The device would flush a subnormal float, and so forget that it is not zero.
    bits = (bits & 0xFF * _LEAST_NORMAL).equals(0).choose(bits | _LEAST_NORMAL, bits)
    return single.unless(is_inexact, single.with_bits(bits | 1))
