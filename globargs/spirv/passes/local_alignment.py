"""llvmpipe silently takes the wrong local address for a number that is less aligned than its size.

Compilers write such accesses all the time, as when they copy two floats as one 64-bit integer.
"""

from globargs.model.target import Target
from globargs.spirv.analysis import pointers
from globargs.spirv.analysis.constants import Evaluator
from globargs.spirv.analysis.types import Types
from globargs.spirv.binary import op
from globargs.spirv.binary.enums import Space
from globargs.spirv.ir.builder import Builder
from globargs.spirv.ir.code import Instruction
from globargs.spirv.ir.program import Program
from globargs.spirv.passes import idioms

SUMMARY = "splits accesses to local memory that are less aligned than their size"

_VECTOR_LENGTHS = (2, 4)
# Mesa copies in units of up to this size, whatever the alignment.
_COPY_UNIT = 4


def run(program: Program, target: Target) -> bool:
    types, changed = Evaluator(program.index).types, False
    for function in program.functions_with(*pointers.MASKS):
        wrong = {
            each
            for each in function.instructions(*pointers.MASKS)
            if _is_wrong(program, types, each)
        }
        if wrong:
            code, changed = Builder(program, function), True
            for each in code.visit(wrong.__contains__):
                code.define(each, _split(code, types, each))
    return changed


def _moved(program: Program, each: Instruction) -> int:
    return program.pointee(program.type_of(each.operands[0]))


def _is_wrong(program: Program, types: Types, each: Instruction) -> bool:
    alignment = pointers.alignment(each)
    if each.opcode == op.CopyMemorySized:
        is_short = alignment < _COPY_UNIT and program.number(each.operands[2]) not in (0, 1)
    else:
        is_short = 0 < alignment < 8 and alignment < _widest(program, types, _moved(program, each))
    return is_short and any(
        program.space(program.type_of(pointers.root(program, each.operands[position])))
        == Space.LOCAL
        or program.space(program.type_of(each.operands[position])) == Space.LOCAL
        for position in pointers.accessed(program, each)
    )


def _widest(program: Program, types: Types, type_id: int) -> int:
    """The size of the largest number in a type."""
    found, pending = 0, [type_id] if type_id else []
    while pending:
        members = types.members(program.index.definition(part := pending.pop()))
        found = found if members else max(found, types.bits(part) // 8)
        pending += set(members)
    return found


def _split(code: Builder, types: Types, each: Instruction) -> int:
    program, editor = code.program, code.editor
    unit = pointers.alignment(each) or 1
    if each.opcode == op.CopyMemorySized:
        to, source, length = each.operands[:3]
        idioms.copy(code, to, source, code.cast(op.UConvert, program.address_type, length), 1)
        return 0
    moved, pointer = _moved(program, each), each.operands[0]
    size, word = types.layout(moved).size, editor.integer_type(8 * unit)
    is_numeric = program.bits(moved) or types.opcode(moved) == op.TypeVector
    if (
        each.opcode != op.CopyMemory
        and is_numeric
        and size // unit in _VECTOR_LENGTHS
        and types.layout(moved).length != 3
    ):
        # The usual case costs a card nothing.
        pieces = editor.type(op.TypeVector, word, size // unit)
        pointer = idioms.pointing_to(code, pointer, pieces)
        if each.opcode == op.Load:
            return code.value(
                op.Bitcast, moved, code.value(op.Load, pieces, pointer, *each.operands[1:])
            )
        code.do(
            op.Store, pointer, code.value(op.Bitcast, pieces, each.operands[1]), *each.operands[2:]
        )
        return 0
    count = editor.integer(program.address_bits, size // unit)
    other = each.operands[1] if each.opcode == op.CopyMemory else code.variable(moved)
    if each.opcode == op.Load:
        idioms.copy(code, other, pointer, count, unit)
        return code.load(other)
    if each.opcode == op.Store:
        code.do(op.Store, other, each.operands[1])
    idioms.copy(code, pointer, other, count, unit)
    return 0
