"""llvmpipe silently takes the wrong local address for a number that is less aligned than its size.

Compilers write such accesses all the time, as when they copy two floats as one 64-bit integer.
"""

from functools import partial

from globargs.model.target import Target
from globargs.spirv.analysis import pointers
from globargs.spirv.analysis.constants import Evaluator
from globargs.spirv.analysis.types import Types
from globargs.spirv.binary import op
from globargs.spirv.binary.enums import Space
from globargs.spirv.binary.search import reachable
from globargs.spirv.ir.builder import Builder, replace_each
from globargs.spirv.ir.code import Instruction
from globargs.spirv.ir.program import Program
from globargs.spirv.passes import idioms

SUMMARY = "splits accesses to local memory that are less aligned than their size"

_VECTOR_LENGTHS = (2, 4)
# Mesa copies in units of up to this size, whatever the alignment.
_COPY_UNIT = 4
_ANY_LOCAL_ADDRESS = 0x7FFFFFFF


def run(program: Program, target: Target) -> bool:
    types = Evaluator(program.index).types
    functions = program.functions_with(*pointers.PLAIN_ACCESSES)
    is_wrong = partial(_is_wrong, program, types)
    return replace_each(program, functions, is_wrong, partial(_split, types))


def _ends(each: Instruction) -> list[int]:
    return [each.pointer] if each.opcode in (op.Load, op.Store) else [each.destination, each.source]


def _is_wrong(program: Program, types: Types, each: Instruction) -> bool:
    if each.opcode not in pointers.PLAIN_ACCESSES:
        return False
    alignment, ends = pointers.alignment(each), _ends(each)
    if each.opcode == op.CopyMemorySized:
        is_short = alignment < _COPY_UNIT and program.number(each.size) not in (0, 1)
    else:
        is_short = 0 < alignment < 8 and alignment < _widest(program, types, ends[0])
    spaces = (program.space_of(p) for end in ends for p in (pointers.root(program, end), end))
    return is_short and Space.LOCAL in spaces


def _widest(program: Program, types: Types, pointer: int) -> int:
    """The size of the largest number in what it points at."""
    held = program.pointee(program.type_of(pointer))
    parts = reachable([held] if held else [], lambda t: types.members(program.index.definition(t)))
    return max((types.bits(part) // 8 for part in parts), default=0)


def _untraceable(code: Builder, pointer: int, held: int) -> int:
    """Mesa would undo a plain cast, and access the whole number again."""
    if code.program.space_of(pointer) != Space.LOCAL:
        local = code.program.in_space(code.program.type_of(pointer), Space.LOCAL)
        pointer = code.value(op.GenericCastToPtr, local, pointer)
    address = code.address(pointer)
    address = code.compute(op.BitwiseAnd, address, code.like(address, _ANY_LOCAL_ADDRESS))
    return code.value(op.ConvertUToPtr, code.editor.pointer_type(Space.LOCAL, held), address)


def _split(types: Types, code: Builder, each: Instruction) -> int:
    program, editor = code.program, code.editor
    unit = pointers.alignment(each) or 1
    if each.opcode == op.CopyMemorySized:
        length = code.cast(op.UConvert, program.address_type, each.size)
        idioms.copy(code, each.destination, each.source, length, 1)
        return 0
    pointer = _ends(each)[0]
    moved = program.pointee(program.type_of(pointer))
    size, word = types.layout(moved).size, editor.integer_type(8 * unit)
    is_numeric = program.bits(moved) or types.opcode(moved) == op.TypeVector
    fits_vector = size // unit in _VECTOR_LENGTHS and types.layout(moved).length != 3
    if each.opcode != op.CopyMemory and is_numeric and fits_vector:
        # The usual case costs a card nothing.
        pieces = editor.type(op.TypeVector, word, size // unit)
        pointer = _untraceable(code, pointer, pieces)
        if each.opcode == op.Load:
            loaded = code.value(op.Load, pieces, pointer, *each.memory_operands)
            return code.value(op.Bitcast, moved, loaded)
        stored = code.value(op.Bitcast, pieces, each.value)
        code.do(op.Store, pointer, stored, *each.memory_operands)
        return 0
    count = editor.integer(program.address_bits, size // unit)
    other = each.source if each.opcode == op.CopyMemory else code.variable(moved)
    if each.opcode == op.Load:
        idioms.copy(code, other, pointer, count, unit)
        return code.load(other)
    if each.opcode == op.Store:
        code.do(op.Store, other, each.value)
    idioms.copy(code, pointer, other, count, unit)
    return 0
