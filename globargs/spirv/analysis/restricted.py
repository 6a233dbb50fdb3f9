"""Kernel arguments whose memory cannot change during a launch."""

from collections.abc import Container

from globargs.spirv.analysis import pointers
from globargs.spirv.binary import op, std
from globargs.spirv.binary.enums import Decoration, Space
from globargs.spirv.binary.index import Index
from globargs.spirv.binary.named import Operands
from globargs.spirv.binary.search import reachable
from globargs.spirv.ir.code import Function, Instruction
from globargs.spirv.ir.program import Program

_NO_ALIAS = 4
_VOLATILE = 1
_COMPARISONS = (*range(op.IEqual, op.SLessThanEqual + 1), op.PtrEqual, op.PtrNotEqual)


def is_volatile(load: Instruction) -> bool:
    return bool(load.memory_access & _VOLATILE)


def parameters(index: Index) -> set[int]:
    """Those that are `__restrict__`."""
    marks = index.where(Operands.decoration, {Decoration.ATTRIBUTE}, index.find(op.Decorate))
    return {mark.target for mark in index.views(marks) if mark.parameter == _NO_ALIAS}


def only_read(program: Program, kernel: Function, marked: Container[int]) -> set[int]:
    """If nothing is written through such a parameter, nothing may write what it reads."""
    uses = kernel.uses()

    def is_derived(user: Instruction) -> bool:
        is_address = user.opcode == op.ConvertPtrToU and pointers.pointer_behind(program, user.id)
        is_choice = user.opcode in (op.Phi, op.Select) and program.space(user.type) is not None
        return bool(is_address or is_choice or pointers.origin(program, user))

    def reads(user: Instruction, value: int) -> bool:
        if user.opcode in (op.CopyMemory, op.CopyMemorySized):
            return user.source == value != user.destination
        if user.opcode == op.Load:
            return not is_volatile(user)
        is_vector = pointers.is_standard(program, user) and user.instruction == std.vloadn
        return is_vector or user.opcode in _COMPARISONS

    def is_only_read(parameter: int) -> bool:
        derived = reachable([parameter], lambda v: [u.id for u in uses[v] if is_derived(u)])
        return all(u.id in derived or reads(u, value) for value in derived for u in uses[value])

    return {
        each.id
        for each in kernel.parameters
        if each.id in marked and program.space(each.type) == Space.GLOBAL and is_only_read(each.id)
    }
