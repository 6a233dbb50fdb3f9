"""What an instruction does with the pointers that it takes."""

from collections.abc import Sequence

from globargs.spirv.binary import groups, op, std
from globargs.spirv.binary.enums import ALIGNED_ACCESS
from globargs.spirv.binary.named import Operands
from globargs.spirv.ir.code import Instruction
from globargs.spirv.ir.program import Program

PLAIN_ACCESSES = (op.Load, op.Store, op.CopyMemory, op.CopyMemorySized)
_ACCESSED = {
    **dict.fromkeys((op.Load, op.Store, *groups.ATOMICS), (0,)),
    **dict.fromkeys((op.CopyMemory, op.CopyMemorySized), (0, 1)),
}


def is_standard(program: Program, each: Instruction) -> bool:
    sets = program.index.extended_sets
    return each.opcode == op.ExtInst and sets.get(each.extended_set) == "OpenCL.std"


def accessed(program: Program, each: Instruction) -> Sequence[int]:
    """The positions of the operands through which it reads or writes memory."""
    if is_standard(program, each) and each.instruction != std.printf:
        return [p for p in each.id_positions if program.space_of(each.operands[p]) is not None]
    return _ACCESSED.get(each.opcode, ())


def alignment(access: Instruction) -> int:
    """The least that a load, a store or a copy states. 0 if it states none."""
    match access.memory_operands:
        # A copy may have a second mask, for its source.
        case [mask, first, other_mask, second] if mask & other_mask & ALIGNED_ACCESS:
            return min(first, second)
        case [mask, first, *_] if mask & ALIGNED_ACCESS:
            return first
    return 0


def base_position(program: Program, each: Instruction) -> int | None:
    """For a cast or an offset of a pointer, which operand that pointer is."""
    if each.opcode not in groups.POINTER_STEPS or program.space(each.type) is None:
        return None
    return None if program.space_of(each.base) is None else each.position(Operands.base)


def origin(program: Program, each: Instruction) -> int | None:
    """The pointer that its result is a cast or an offset of, even by way of an integer."""
    if each.opcode == op.ConvertUToPtr:
        return pointer_behind(program, each.operand)
    return None if base_position(program, each) is None else each.base


def pointer_behind(program: Program, integer: int) -> int | None:
    """The pointer whose whole address an integer is."""
    made = program.definition(integer)
    is_whole = made.opcode == op.ConvertPtrToU and program.bits(made.type) == program.address_bits
    return made.pointer if is_whole else None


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
        (source,) = made.inputs()
        made = program.definition(source)
    return made.opcode == op.ConstantNull or program.number(made.id) == 0


def compared(program: Program, each: Instruction) -> list[int]:
    """For a test of equality, its two sides, as pointers where they are. Otherwise nothing."""
    if each.opcode in (op.PtrEqual, op.PtrNotEqual):
        return each.operands[:]
    if each.opcode in (op.IEqual, op.INotEqual):
        return [pointer_behind(program, side) or side for side in each.operands]
    return []
