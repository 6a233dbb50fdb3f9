"""Mesa takes `memcpy(&a[0], b, 12)` to touch only `a[0]`, and goes on using the old `a[2]`."""

import math

from globargs.model.target import Target
from globargs.spirv.analysis import pointers
from globargs.spirv.analysis.constants import Evaluator
from globargs.spirv.analysis.types import Types, Unsupported
from globargs.spirv.binary import groups, op
from globargs.spirv.binary.enums import ALIGNED_ACCESS, Space
from globargs.spirv.ir.builder import Builder
from globargs.spirv.ir.code import Instruction
from globargs.spirv.ir.program import Program
from globargs.spirv.passes import idioms

SUMMARY = "gives a type to each copy that may span several elements or members"

_LARGEST_UNIT = 8
# Mesa unrolls a typed copy.
_MOST_UNITS = 64


def run(program: Program, target: Target) -> bool:
    types, changed = Evaluator(program.index).types, False
    for function in program.functions_with(op.CopyMemorySized):
        risky = {
            each
            for each in function.instructions(op.CopyMemorySized)
            if not all(_is_covered(program, types, each, end) for end in each.operands[:2])
        }
        if risky:
            code, changed = Builder(program, function), True
            for each in code.visit(risky.__contains__):
                _retype(code, each)
    return changed


def _is_covered(program: Program, types: Types, copy: Instruction, pointer: int) -> bool:
    """Whether what Mesa takes the pointer to name holds all the bytes, or never changes."""
    if program.space(program.type_of(pointer)) == Space.CONSTANT:
        return True
    made, size = program.definition(pointer), program.number(copy.operands[2])
    while made.opcode in groups.POINTER_CASTS and (base := pointers.origin(program, made)):
        made = program.definition(base)
    if made.opcode in groups.VARIABLES:
        return True
    held = program.pointee(made.type) if made.opcode in groups.TYPED_CHAINS else 0
    try:
        return bool(held) and size is not None and size <= types.layout(held).size
    except Unsupported:
        return False


def _retype(code: Builder, copy: Instruction) -> None:
    program, editor = code.program, code.editor
    to, source, length = copy.operands[:3]
    size = program.number(length)
    if size is None:
        idioms.copy(code, to, source, code.cast(op.UConvert, program.address_type, length), 1)
        return
    unit = math.gcd(size, pointers.alignment(copy) or 1, _LARGEST_UNIT)
    count = editor.integer(program.address_bits, size // unit)
    if 0 < size // unit <= _MOST_UNITS:
        whole = editor.type(op.TypeArray, editor.integer_type(8 * unit), count)
        ends = (idioms.pointing_to(code, end, whole) for end in (to, source))
        code.do(op.CopyMemory, *ends, ALIGNED_ACCESS, unit)
    else:
        idioms.copy(code, to, source, count, unit)
