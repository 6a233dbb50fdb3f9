"""The functions of a cycle as one function, in which a call and a return are jumps.

The stack has a frame for each call under way:

    locals | values saved across a call | which call it is | the callee's locals ...
    ^ the frame pointer                                      ^ the callee's
"""

from collections.abc import Set
from typing import NamedTuple

from globargs.model import tables
from globargs.model.facts import align_up
from globargs.spirv.analysis.constants import Evaluator
from globargs.spirv.binary import op
from globargs.spirv.binary.enums import ALIGNED_ACCESS, Space
from globargs.spirv.ir.builder import Builder
from globargs.spirv.ir.code import Block, Function, Instruction
from globargs.spirv.ir.program import Program
from globargs.spirv.passes.recursion import loop
from globargs.spirv.passes.recursion.member import Member, invariants
from globargs.spirv.passes.recursion.slots import Slots
from globargs.spirv.passes.recursion.stack import Stacks
from globargs.spirv.passes.recursion.tails import Tails

_WORD = 4


class _Site(NamedTuple):
    """A call inside the cycle, as the labels of the blocks that make it up."""

    caller: Member
    callee: Member
    push: int
    pop: int
    onward: int


class _Frame(NamedTuple):
    """A caller's frame during one call."""

    places: list[tuple[int, int, int]]
    """Each saved value, with its offset and its alignment."""
    size: int


class Machine:
    def __init__(self, program: Program, stacks: Stacks, entry: int, merged: Set[int]) -> None:
        self._program = program
        self._stacks = stacks
        types = Evaluator(program.index).types
        self._members = {each: Member(program, types, each) for each in sorted(merged)}
        self._entry = self._members[entry]

        original, new_id = program.function(entry), program.editor.new_id
        self._function = function = Function(original.head.copy())
        function.parameters = original.parameters[:]
        function.blocks.append(Block(new_id()))
        self._code = Builder(program, function)
        self._given = [each.id for each in original.parameters]
        self._stack = stacks.provide(self._code)
        self._slots = Slots(self._code)
        self._frame = self._slots.new(stacks.word)
        self._stop, self._done = new_id(), new_id()
        self._returns = {member: new_id() for member in self._members.values()}

        self._sites: list[_Site] = []
        self._barriers: set[int] = set()
        """The blocks that follow one."""
        self._heads = set(self._returns.values())
        """The blocks at which a turn of the loop may begin."""
        self._overflows: dict[str, int] = {}
        """By the function that did not fit, the block that says so."""

    def build(self) -> Function:
        members, slots = self._members.values(), self._slots
        fixed = invariants(self._program, self._members, self._entry.original, self._given)
        for member in members:
            slots.receive_parameters(member, fixed)
        own_edges = set[loop.Edge]()
        for member in members:
            slots.demote_phis(member)
            self._recompute_addresses(member)
            self._split(member)
            back_edges = member.back_edges({site.push for site in self._sites} | self._barriers)
            own_edges.update(edge for edge, is_own in back_edges.items() if is_own)
            self._heads.update(head for _, head in back_edges)
            slots.demote_values(member)
        first = self._link()
        exits = {self._stop, self._done, *self._overflows.values()}
        origins = {each: origin for member in members for each, origin in member.copied.items()}
        tails = Tails(self._code, {*exits, *self._heads, *self._barriers}, origins)
        for site in self._sites:
            tails.give_own(site.pop)
        loop.close(slots, first, own_edges, self._barriers, exits)
        slots.promote(origins)
        return self._function

    def _address(self, code: Builder, frame: int, offset: int, held: int) -> int:
        editor = code.editor
        place = code.compute(op.IAdd, frame, code.like(frame, offset))
        byte_pointer = editor.pointer_type(Space.FUNCTION, editor.integer_type(8))
        byte = code.value(op.AccessChain, byte_pointer, self._stack.memory, place)
        return code.cast(op.Bitcast, editor.pointer_type(Space.FUNCTION, held), byte)

    def _recompute_addresses(self, member: Member) -> None:
        code, cheap = member.code, member.cheap()

        def anew(value: int) -> int:
            made = cheap[value].copy()
            if made.opcode == op.Variable:
                held = self._program.pointee(made.type)
                return self._address(code, code.load(self._frame), member.offsets[value], held)
            made.id = code.editor.new_id()
            return keep(made)

        def keep(each: Instruction) -> int:
            each.rename({v: anew(v) for v in dict.fromkeys(each.inputs()) if v in cheap})
            return code.keep(each)

        for each in code.visit(lambda each: not cheap.keys().isdisjoint([each.id, *each.inputs()])):
            if each.id not in cheap:
                keep(each)

    def _split(self, member: Member) -> None:
        """Ends a block at each call, barrier and return. Calls stay hollow until `_link`."""
        code, stacks = member.code, self._stacks
        wanted = (op.FunctionCall, op.ControlBarrier, op.Return, op.ReturnValue, op.Unreachable)
        for each in code.visit(lambda each: each.opcode in wanted):
            if each.opcode == op.ControlBarrier:
                self._barriers.add(_next_block(code))
            elif each.opcode != op.FunctionCall:
                self._return(member, each)
            elif each.function in self._members:
                self._call(member, each)
            elif stacks.is_taken_by(each):
                frame = code.load(self._frame)
                top = code.compute(op.IAdd, frame, code.like(frame, member.size))
                stacks.call(code, each, self._stack._replace(top=top), self._stop)
            else:
                code.keep(each)

    def _return(self, member: Member, end: Instruction) -> None:
        if end.opcode == op.ReturnValue:
            inbox = self._slots.inbox(member.original, member.function.head.type)
            member.code.do(op.Store, inbox, end.value)
        member.code.do(op.Branch, self._returns[member])

    def _call(self, member: Member, call: Instruction) -> None:
        code, callee = member.code, self._members[call.function]
        self._slots.send(code, callee, call.arguments)
        push, pop, onward = _next_block(code), code.editor.new_id(), _next_block(code)
        self._sites.append(_Site(member, callee, push, pop, onward))
        if self._has_result(callee):
            self._slots.receive(code, callee.original, call)

    def _has_result(self, member: Member) -> bool:
        return self._program.definition(member.function.head.type).opcode != op.TypeVoid

    def _link(self) -> int:
        """Puts all blocks in one function, and makes the calls. Gives the loop's first block."""
        code, members = self._code, self._members.values()
        saved = [(s.caller, v) for s in self._sites for v in self._slots.live[s.onward]]
        aligns = [caller.layout(self._program.type_of(value)).align for caller, value in saved]
        self._align = max(_WORD, *aligns, *(member.align for member in members))
        self._stacks.align = max(self._stacks.align, self._align)
        calls = {member: [s for s in self._sites if s.callee is member] for member in members}
        frames = {site: self._frame_for(site, len(calls[site.callee]) > 1) for site in self._sites}
        self._room = {member: member.size for member in members}
        for site, frame in frames.items():
            self._room[site.caller] = max(self._room[site.caller], frame.size)

        top = self._stack.top
        raised = code.compute(op.IAdd, top, code.like(top, self._align - 1))
        base = code.compute(op.BitwiseAnd, raised, code.like(top, -self._align))
        self._slots.send(code, self._entry, self._given)
        first = self._enter(base, self._entry, self._entry)
        pushes = {site.push for site in self._sites}
        self._function.blocks += [
            b for m in members for b in m.function.blocks if b.id not in pushes
        ]
        for member, sites in calls.items():
            for number, site in enumerate(sites):
                self._push_and_pop(site, frames[site], number if len(sites) > 1 else None)
            code.start(self._returns[member])
            if member is self._entry:
                self._leave_at(base)
            self._resume([site.pop for site in sites])
        for name, label in self._overflows.items():
            code.start(label)
            code.do(op.Store, self._stack.culprit, code.like(base, self._stacks.number(name)))
            code.do(op.Branch, self._stop)
        code.start(self._stop)
        self._stacks.give_up(code, self._stack)
        return first

    def _frame_for(self, site: _Site, is_numbered: bool) -> _Frame:
        type_of = self._program.type_of
        layouts = {v: site.caller.layout(type_of(v)) for v in sorted(self._slots.live[site.onward])}
        places, size = [], site.caller.size
        for value, layout in sorted(layouts.items(), key=lambda pair: -pair[1].align):
            places.append((value, align_up(size, layout.align), layout.align))
            size = align_up(size, layout.align) + layout.size
        return _Frame(places, align_up(max(size + is_numbered * _WORD, 1), self._align))

    def _enter(self, frame: int, caller: Member, callee: Member) -> int:
        """If there is room for all that the callee may put in its frame. Gives where it goes on."""
        code, name = self._code, self._program.outline.name(callee.original)
        if name.startswith(tables.DISPATCH_PREFIX):
            name = self._program.outline.name(caller.original)
        fits, overflows = code.editor.new_ids(2)
        overflows = self._overflows.setdefault(name, overflows)
        end = code.like(frame, max(self._stacks.size - self._room[callee] + 1, 0))
        code.do(op.Store, self._frame, frame)
        code.do(op.BranchConditional, code.compare(op.ULessThan, frame, end), fits, overflows)
        code.start(fits)
        self._heads.add(head := callee.enter(code))
        return head

    def _push_and_pop(self, site: _Site, saved: _Frame, number: int | None) -> None:
        """`number` tells the calls of one function apart, if there are several."""
        code, type_of = self._code, self._program.type_of
        step = code.editor.integer(32, min(saved.size, self._stacks.size))

        code.start(site.push)
        frame = code.load(self._frame)
        for value, offset, align in saved.places:
            address = self._address(code, frame, offset, type_of(value))
            code.do(
                op.Store, address, code.load(self._slots.of_value[value]), ALIGNED_ACCESS, align
            )
        if number is not None:
            address = self._address(code, frame, saved.size - _WORD, self._stacks.word)
            code.do(op.Store, address, code.like(frame, number), ALIGNED_ACCESS, _WORD)
        self._enter(code.compute(op.IAdd, frame, step), site.caller, site.callee)

        code.start(site.pop)
        frame = code.compute(op.ISub, code.load(self._frame), step)
        code.do(op.Store, self._frame, frame)
        for value, offset, align in saved.places:
            address = self._address(code, frame, offset, type_of(value))
            restored = code.value(op.Load, type_of(value), address, ALIGNED_ACCESS, align)
            code.do(op.Store, self._slots.of_value[value], restored)
        code.do(op.Branch, site.onward)

    def _leave_at(self, base: int) -> None:
        code, entry = self._code, self._entry
        onward = code.editor.new_id()
        is_first = code.compare(op.IEqual, code.load(self._frame), base)
        code.do(op.BranchConditional, is_first, self._done, onward)
        code.start(self._done)
        has_result = self._has_result(entry)
        code.leave(
            has_result and code.load(self._slots.inbox(entry.original, entry.function.head.type))
        )
        code.start(onward)

    def _resume(self, pops: list[int]) -> None:
        code, word = self._code, self._stacks.word
        number = 0
        if len(pops) > 1:
            address = self._address(code, code.load(self._frame), -_WORD, word)
            number = code.value(op.Load, word, address, ALIGNED_ACCESS, _WORD)
        loop.jump_by_number(code, number, pops)


def _next_block(code: Builder) -> int:
    label = code.editor.new_id()
    code.do(op.Branch, label)
    code.start(label)
    return label
