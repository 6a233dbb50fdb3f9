"""What an instruction does with the pointers that it takes."""

from collections.abc import Sequence

from globargs.spirv.binary import groups, op, std
from globargs.spirv.binary.enums import ALIGNED_ACCESS
from globargs.spirv.ir.code import Instruction
from globargs.spirv.ir.program import Program

MASKS = {op.Load: 1, op.Store: 2, op.CopyMemory: 2, op.CopyMemorySized: 3}
"""By opcode, where its memory operands start."""
_ACCESSED = {
    **dict.fromkeys((op.Load, op.Store, *groups.ATOMICS), (0,)),
    **dict.fromkeys((op.CopyMemory, op.CopyMemorySized), (0, 1)),
}


def is_standard(program: Program, each: Instruction) -> bool:
    sets = program.index.extended_sets
    return each.opcode == op.ExtInst and sets.get(each.operands[0]) == "OpenCL.std"


def accessed(program: Program, each: Instruction) -> Sequence[int]:
    """The positions of the operands through which it reads or writes memory."""
    if is_standard(program, each) and each.operands[1] != std.printf:
        types = {
            position: program.type_of(each.operands[position]) for position in each.id_positions
        }
        return [
            position for position, type_id in types.items() if program.space(type_id) is not None
        ]
    return _ACCESSED.get(each.opcode, ())


def alignment(access: Instruction) -> int:
    """The least that a load, a store or a copy states. 0 if it states none."""
    first, rest = 0, access.operands[MASKS[access.opcode] :]
    if rest and rest[0] & ALIGNED_ACCESS:
        first = rest[1]
    # A copy may have a second mask, for its source.
    has_second = len(rest) == 4 and rest[0] & rest[2] & ALIGNED_ACCESS
    return min(first, rest[3]) if has_second else first


def base_position(program: Program, each: Instruction) -> int | None:
    """For a cast or an offset of a pointer, which operand that pointer is."""
    if each.opcode not in groups.POINTER_STEPS or program.space(each.type) is None:
        return None
    position = groups.BASE_OFFSETS[each.opcode] - 3
    return None if program.space(program.type_of(each.operands[position])) is None else position


def origin(program: Program, each: Instruction) -> int | None:
    """The pointer that its result is a cast or an offset of, even by way of an integer."""
    if each.opcode == op.ConvertUToPtr:
        return pointer_behind(program, each.operands[0])
    position = base_position(program, each)
    return None if position is None else each.operands[position]


def pointer_behind(program: Program, integer: int) -> int | None:
    """The pointer whose whole address an integer is."""
    made = program.definition(integer)
    is_whole = made.opcode == op.ConvertPtrToU and program.bits(made.type) == program.address_bits
    return made.operands[0] if is_whole else None


def root(program: Program, pointer: int) -> int:
    """What is left once every cast and offset is undone."""
    seen = set()
    while pointer not in seen and (base := origin(program, program.definition(pointer))):
        seen.add(pointer)
        pointer = base
    return pointer


def is_null(program: Program, value: int) -> bool:
    """For a pointer, or for an integer that a pointer is compared with."""
    made = program.definition(value)
    while made.opcode in (*groups.POINTER_CASTS, op.ConvertPtrToU, op.ConvertUToPtr):
        made = program.definition(made.operands[0])
    return made.opcode == op.ConstantNull or program.number(made.id) == 0


def compared(program: Program, each: Instruction) -> list[int]:
    """For a test of equality, its two sides, as pointers where they are. Otherwise nothing."""
    if each.opcode in (op.PtrEqual, op.PtrNotEqual):
        return each.operands[:]
    if each.opcode in (op.IEqual, op.INotEqual):
        return [pointer_behind(program, side) or side for side in each.operands]
    return []
