"""The function that works through the list."""

import math
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from globargs.spirv.analysis import pointers
from globargs.spirv.binary import op
from globargs.spirv.binary.enums import Space
from globargs.spirv.ir.builder import Builder
from globargs.spirv.ir.code import Instruction
from globargs.spirv.ir.program import Program
from globargs.spirv.passes.recursion import loop
from globargs.spirv.passes.recursion.member import Member, invariants
from globargs.spirv.passes.recursion.slots import Slots
from globargs.spirv.passes.recursion.tails import Tails
from globargs.spirv.passes.work_lists.opening import Opening

_LENGTH = 32


class Join(NamedTuple):
    opcode: int
    standard: int = 0

    @classmethod
    def of(cls, program: Program, each: Instruction) -> "Join":
        return cls(each.opcode, each.instruction if pointers.is_standard(program, each) else 0)


class Lister:
    def __init__(self, program: Program, member: Member, join: Join, neutral: int) -> None:
        self._member, self._join, self._neutral = member, join, neutral
        parameters, returned = member.function.parameters, member.function.head.type
        self._code = code = Builder.new_function(program, returned, *(p.type for p in parameters))
        self._given = [each.id for each in code.function.parameters]
        self._fixed = invariants(program, {member.original: member}, member.original, self._given)
        self._length = code.editor.integer(32, _LENGTH)
        self._lists = {
            place: code.variable(code.editor.type(op.TypeArray, each.type, self._length))
            for place, each in enumerate(parameters)
            if each.id not in self._fixed
        }
        self._opening = Opening(program, member)
        self._calling: set[int] = set()
        self._slots = Slots(code)
        self._count = self._slots.new(code.editor.integer_type(32))
        self._total = self._slots.new(returned)

    def build(self) -> int:
        code, member, slots = self._code, self._member, self._slots
        begin, ends_at_once, take, done = code.editor.new_ids(4)
        self._defer_calls(take, done)
        slots.receive_parameters(member, self._fixed)
        slots.demote_phis(member)
        slots.demote_values(member)
        own_edges = {edge for edge, is_own in member.back_edges(self._calling).items() if is_own}
        self._opening.skip_ends()

        code.do(op.BranchConditional, self._opening.goes_on(code, self._given), begin, ends_at_once)
        code.start(ends_at_once)
        code.leave(self._opening.result(code, self._given))
        code.start(begin)
        code.do(op.Store, self._count, code.editor.integer(32, 0))
        code.do(op.Store, self._total, self._neutral)
        self._start(self._given)
        code.function.blocks += member.function.blocks
        code.start(done)
        code.leave(code.load(self._total))
        code.start(take)
        self._take()
        Tails(code, {self._opening.end}, member.copied).give_own(take, most=math.inf)
        loop.close(slots, self._opening.end, own_edges, set(), {done})
        slots.promote(member.copied)
        return code.function.id

    def _defer_calls(self, take: int, done: int) -> None:
        code = self._member.code
        for each in code.visit(lambda each: each.opcode in (op.FunctionCall, op.ReturnValue)):
            if each.opcode == op.FunctionCall:
                goes_on = self._opening.goes_on(code, each.arguments)
                at_once = partial(self._opening.result, code, each.arguments)
                code.define(each, code.branch(goes_on, partial(self._note, code, each), at_once))
                self._calling.add(code.block.id)
            else:
                self._add(code, each.value)
                code.do(op.BranchConditional, code.equals(code.load(self._count), 0), done, take)

    def _start(self, arguments: Sequence[int]) -> None:
        self._slots.send(self._code, self._member, arguments)
        self._code.do(op.Branch, self._member.function.blocks[0].id)

    def _entry(self, code: Builder, place: int, number: int) -> int:
        pointer = code.editor.pointer_type(Space.FUNCTION, code.program.type_of(self._given[place]))
        return code.value(op.InBoundsAccessChain, pointer, self._lists[place], number)

    def _note(self, code: Builder, call: Instruction) -> int:
        """Gives what stands for the call's result."""
        count = code.load(self._count)

        def append() -> int:
            for place in self._lists:
                code.do(op.Store, self._entry(code, place, count), call.arguments[place])
            code.do(op.Store, self._count, code.compute(op.IAdd, count, code.like(count, 1)))
            return self._neutral

        has_room = code.compare(op.ULessThan, count, self._length)
        return code.branch(
            has_room, append, lambda: code.value(op.FunctionCall, call.type, *call.inputs())
        )

    def _take(self) -> None:
        code, arguments = self._code, self._given[:]
        last = code.compute(op.ISub, code.load(self._count), code.editor.integer(32, 1))
        code.do(op.Store, self._count, last)
        for place in self._lists:
            arguments[place] = code.load(self._entry(code, place, last))
        self._start(arguments)

    def _add(self, code: Builder, term: int) -> None:
        (opcode, standard), total = self._join, code.load(self._total)
        if standard:
            total = code.standard(standard, code.program.type_of(term), total, term)
        else:
            total = code.compute(opcode, total, term)
        code.do(op.Store, self._total, total)
