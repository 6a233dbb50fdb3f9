"""A function that only reads, and adds up what its calls of itself give, needs no call to return.

It notes each call's arguments in a list and carries on, as a walk that is written by hand does.
That holds for every integer operation whose order is free. Once the list is full, it really calls.
"""

from collections.abc import Set

from globargs.model import tables
from globargs.model.target import Target
from globargs.spirv.analysis import pointers
from globargs.spirv.analysis.constants import Evaluator
from globargs.spirv.binary import groups, op, std
from globargs.spirv.binary.editor import string
from globargs.spirv.binary.search import reachable
from globargs.spirv.ir.code import Function, Instruction
from globargs.spirv.ir.program import Program
from globargs.spirv.passes.recursion.member import Member
from globargs.spirv.passes.work_lists.lister import Join, Lister

SUMMARY = "lets a recursive sum work through a list of calls"

_VOLATILE = 1
_PURE = {
    *groups.NUMERIC,
    *groups.POINTER_STEPS,
    *groups.BRANCHES,
    *range(op.VectorExtractDynamic, op.CopyObject),
    *(op.ConvertPtrToU, op.ConvertUToPtr, op.PtrEqual, op.PtrNotEqual),
    *(op.Phi, op.Select, op.Undef, op.ReturnValue, op.Unreachable),
}
_LISTABLE = (op.TypeBool, op.TypeInt, op.TypeFloat, op.TypeVector, op.TypePointer)


def _neutrals(bits: int) -> dict[Join, int]:
    return {
        **dict.fromkeys(map(Join, (op.IAdd, op.BitwiseOr, op.BitwiseXor)), 0),
        Join(op.IMul): 1,
        Join(op.BitwiseAnd): -1,
        Join(op.ExtInst, std.u_max): 0,
        Join(op.ExtInst, std.u_min): -1,
        Join(op.ExtInst, std.s_max): 1 << bits - 1,
        Join(op.ExtInst, std.s_min): (1 << bits - 1) - 1,
    }


def run(program: Program, target: Target) -> bool:
    outline, changed = program.outline, False
    for function in (f for f, callees in outline.called.items() if callees == {f}):
        callers = [
            caller
            for caller, callees in outline.called.items()
            if function in callees and caller != function
            if not outline.name(caller).startswith(tables.LIST_PREFIX)
        ]
        if callers and (listing := _listing(program, function)):
            program.editor.add(op.Name, listing, *string(f"{tables.LIST_PREFIX}{function}"))
            for caller in callers:
                program.function(caller).rename({function: listing})
            changed = True
    return changed


def _listing(program: Program, original: int) -> int | None:
    """A new function that gives the same result, if there can be one."""
    source = program.function(original)
    kinds = [program.definition(each.type).opcode for each in (source.head, *source.parameters)]
    is_plain = kinds[0] == op.TypeInt and all(kind in _LISTABLE for kind in kinds)
    if not is_plain or any(source.instructions(op.UntypedVariableKHR)):
        return None
    member = Member(program, Evaluator(program.index).types, original)
    function = member.function
    if not all(_only_reads(program, each) for each in function.instructions()):
        return None
    uses = function.uses()
    sums = reachable(function.instructions(op.FunctionCall), lambda each: uses.get(each.id, ()))
    steps = (each for each in sums if each.opcode not in (op.FunctionCall, op.Phi, op.ReturnValue))
    joins = {Join.of(program, each) for each in steps} or {Join(op.IAdd)}
    neutrals = _neutrals(program.bits(function.head.type))
    if len(joins) > 1 or not joins <= neutrals.keys():
        return None
    if not _counts_each_once(function, {each.id for each in sums if each.id}):
        return None

    (join,) = joins
    neutral = program.editor.integer(program.bits(function.head.type), neutrals[join])
    # A partial sum may wrap where the user's own did not.
    member.copied = {each: origin for each, origin in member.copied.items() if each not in sums}
    return Lister(program, member, join, neutral).build()


def _only_reads(program: Program, each: Instruction) -> bool:
    if each.opcode == op.Load:
        return not (each.memory_operands and each.memory_operands[0] & _VOLATILE)
    if pointers.is_standard(program, each):
        return each.instruction != std.printf and not pointers.accessed(program, each)
    return each.opcode in _PURE or each.opcode == op.FunctionCall


def _counts_each_once(function: Function, sums: Set[int]) -> bool:
    """Whether, on every path, each of these values goes into exactly one other or is returned."""
    blocks = {block.id: block for block in function.blocks}
    owed_at = {function.blocks[0].id: set[int]()}

    def spend(owed: set[int], values: list[int]) -> bool:
        spent = [value for value in values if value in sums]
        is_once = owed.issuperset(spent) and len(set(spent)) == len(spent)
        owed.difference_update(spent)
        return is_once

    for block in function.blocks:
        owed = owed_at[block.id].copy()
        for each in block.instructions:
            if each.opcode == op.FunctionCall and not sums.isdisjoint(each.arguments):
                return False
            if each.opcode != op.Phi and not spend(owed, each.inputs()):
                return False
            if each.opcode == op.ReturnValue and owed:
                return False
            owed |= {each.id} & sums
        for label in block.successors():
            edges = (edge for phi in blocks[label].phis() for edge in phi.edges())
            left = owed.copy()
            is_once = spend(left, [value for value, source in edges if source == block.id])
            if not is_once or owed_at.setdefault(label, left) != left:
                return False
    return True
