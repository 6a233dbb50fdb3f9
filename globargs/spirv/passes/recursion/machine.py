"""The functions of a cycle as one function, in which a call and a return are jumps.

Jumps into the middle of a function break SSA. So values first move into variables, the *slots*, and
are promoted again once the control flow is final. The stack has a frame for each call under way:

    locals | values saved across a call | which call it is | the callee's locals ...
    ^ the frame pointer                                      ^ the callee's
"""

from collections import defaultdict
from collections.abc import Mapping, Set
from typing import NamedTuple

from globargs.model import tables
from globargs.model.facts import align_up
from globargs.spirv.analysis.constants import Evaluator
from globargs.spirv.binary import op
from globargs.spirv.binary.enums import ALIGNED_ACCESS, Space
from globargs.spirv.binary.search import reachable
from globargs.spirv.ir import simplify
from globargs.spirv.ir.builder import Builder
from globargs.spirv.ir.code import Block, Function, Instruction
from globargs.spirv.ir.program import Program
from globargs.spirv.ir.promote import promote
from globargs.spirv.passes.recursion import loop
from globargs.spirv.passes.recursion.member import Member, invariants
from globargs.spirv.passes.recursion.stack import Stacks

_WORD = 4


class _Site(NamedTuple):
    """A call inside the cycle, as the labels of the blocks that make it up."""

    caller: Member
    callee: Member
    push: int
    pop: int
    onward: int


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
        self._frame = self._code.variable(stacks.word)
        self._stop = new_id()
        self._returns = {member: new_id() for member in self._members.values()}

        self._sites: list[_Site] = []
        self._barriers: set[int] = set()
        """The blocks that follow one."""
        self._own_edges: set[tuple[int, int]] = set()
        """Those of loops with no call and no barrier."""
        self._slots: dict[int, int] = {}
        """By value that outlives its block."""
        self._inboxes: dict[int, int] = {}
        """By parameter or phi, and by function for its result: the slot where that arrives."""
        self._live: defaultdict[int, set[int]] = defaultdict(set)
        """By block, the values that it needs from earlier ones."""
        self._arriving: defaultdict[int, set[int]] = defaultdict(set)
        """By block, the inboxes that it needs."""

    def build(self) -> Function:
        program, function, members = self._program, self._function, self._members.values()
        fixed = invariants(program, self._members, self._entry.original, self._given)
        for member in members:
            self._receive_parameters(member, fixed)
        for member in members:
            self._demote_phis(member)
            self._recompute_addresses(member)
            self._split(member)
            self._demote_values(member)
        way_in = self._link(), self._entry.function.blocks[0].id
        needs = {
            block.id: {self._slots[v] for v in self._live[block.id]} | self._arriving[block.id]
            for block in function.blocks
        }
        loop.close(self._code, way_in, needs, self._own_edges, self._barriers)
        simplify.drop_unreachable(function)
        slots = [*self._slots.values(), *self._inboxes.values(), self._frame]
        promote(program, function, map(program.definition, slots))
        simplify.forward_copies(function)
        left = set(function.instructions())
        copied = (pair for member in members for pair in member.copied.items())
        for each, original in copied:
            if each in left:
                program.copy_decorations(original, each.id)
        return function

    def _inbox(self, key: int, type_id: int) -> int:
        if key not in self._inboxes:
            self._inboxes[key] = self._code.variable(type_id)
        return self._inboxes[key]

    def _receive(self, code: Builder, key: int, value: Instruction) -> None:
        inbox = self._inbox(key, value.type)
        self._arriving[code.block.id].add(inbox)
        code.value(op.Load, value.type, inbox, result=value.id)

    def _receive_parameters(self, member: Member, fixed: Mapping[int, int]) -> None:
        code, first = member.code, member.function.blocks[0].instructions[0]
        for _ in code.visit(lambda each: each is first):
            for each in member.function.parameters:
                if each.id in fixed:
                    code.define(each, code.cast(op.Bitcast, each.type, fixed[each.id]))
                else:
                    self._receive(code, each.id, each)
            code.keep(first)

    def _demote_phis(self, member: Member) -> None:
        code, function = member.code, member.function
        ends = {block.id: block.instructions[-1] for block in function.blocks}
        leaving = defaultdict(list)
        for phi in function.instructions(op.Phi):
            for value, label in phi.edges():
                leaving[ends[label]].append((self._inbox(phi.id, phi.type), value))
        for each in code.visit(lambda each: each.opcode == op.Phi or each in leaving):
            if each.opcode == op.Phi:
                self._receive(code, each.id, each)
            else:
                for inbox, value in leaving[each]:
                    code.do(op.Store, inbox, value)
                code.keep(each)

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
            inbox = self._inbox(member.original, member.function.head.type)
            self._arriving[self._returns[member]].add(inbox)
            member.code.do(op.Store, inbox, end.value)
        member.code.do(op.Branch, self._returns[member])

    def _call(self, member: Member, call: Instruction) -> None:
        code, callee = member.code, self._members[call.function]
        self._send(code, callee, list(call.arguments))
        push, pop, onward = _next_block(code), code.editor.new_id(), _next_block(code)
        self._sites.append(_Site(member, callee, push, pop, onward))
        if self._has_result(callee):
            self._receive(code, callee.original, call)

    def _has_result(self, member: Member) -> bool:
        return self._program.definition(member.function.head.type).opcode != op.TypeVoid

    def _send(self, code: Builder, callee: Member, arguments: list[int]) -> None:
        for parameter, value in zip(callee.function.parameters, arguments, strict=True):
            if parameter.id in self._inboxes:
                code.do(op.Store, self._inboxes[parameter.id], value)

    def _demote_values(self, member: Member) -> None:
        code, function = member.code, member.function
        earlier = defaultdict(list)
        for block in function.blocks:
            for following in block.successors():
                earlier[following].append(block.id)
        self._find_own_loops(function, earlier)
        homes = {each.id: b.id for b in function.blocks for each in b.instructions if each.id}
        users = defaultdict(set)
        for block in function.blocks:
            for value in (v for each in block.instructions for v in each.inputs() if v in homes):
                if homes[value] != block.id:
                    users[value].add(block.id)
        for value, labels in users.items():
            self._slots[value] = self._code.variable(self._program.type_of(value))
            home = homes[value]
            for label in reachable(labels, lambda label: set(earlier[label]) - {home}):  # noqa: B023
                self._live[label].add(value)
        for each in code.visit(lambda each: not users.keys().isdisjoint([each.id, *each.inputs()])):
            brought = [v for v in each.inputs() if v in self._live[code.block.id]]
            each.rename({value: code.load(self._slots[value]) for value in brought})
            if code.keep(each) in users:
                code.do(op.Store, self._slots[each.id], each.id)

    def _find_own_loops(self, function: Function, earlier: Mapping[int, list[int]]) -> None:
        pauses = {site.push for site in self._sites} | self._barriers
        places = {block.id: place for place, block in enumerate(function.blocks)}
        for block in function.blocks:
            for head in block.successors():
                if places.get(head, len(places)) <= places[block.id]:
                    body = reachable([block.id], lambda b: () if b == head else earlier[b])  # noqa: B023
                    if pauses.isdisjoint(body):
                        self._own_edges.add((block.id, head))

    def _link(self) -> int:
        """Puts all blocks in one function, and makes the calls. Gives the block of the first."""
        code, members = self._code, self._members.values()
        saved = [(s.caller, v) for s in self._sites for v in self._live[s.onward]]
        aligns = [caller.layout(self._program.type_of(value)).align for caller, value in saved]
        self._align = max(_WORD, *aligns, *(member.align for member in members))
        self._stacks.align = max(self._stacks.align, self._align)

        top = self._stack.top
        raised = code.compute(op.IAdd, top, code.like(top, self._align - 1))
        base = code.compute(op.BitwiseAnd, raised, code.like(top, -self._align))
        self._send(code, self._entry, self._given)
        self._check_room(base, self._entry, self._entry)
        self._enter(base, self._entry)
        first_call = code.block.id
        pushes = {site.push for site in self._sites}
        self._function.blocks += [
            b for m in members for b in m.function.blocks if b.id not in pushes
        ]
        for member in members:
            sites = [site for site in self._sites if site.callee is member]
            for number, site in enumerate(sites):
                self._push_and_pop(site, number if len(sites) > 1 else None)
            code.start(self._returns[member])
            if member is self._entry:
                self._leave_at(base)
            self._resume([site.pop for site in sites])
        code.start(self._stop)
        self._stacks.give_up(code, self._stack)
        return first_call

    def _check_room(self, frame: int, caller: Member, callee: Member) -> None:
        code, name = self._code, self._program.outline.name(callee.original)
        if name.startswith(tables.DISPATCH_PREFIX):
            name = self._program.outline.name(caller.original)
        fits, overflows = code.editor.new_ids(2)
        end = code.like(frame, max(self._stacks.size - callee.size + 1, 0))
        code.do(op.BranchConditional, code.compare(op.ULessThan, frame, end), fits, overflows)
        code.start(overflows)
        code.do(op.Store, self._stack.culprit, code.like(frame, self._stacks.number(name)))
        code.do(op.Branch, self._stop)
        code.start(fits)

    def _enter(self, frame: int, callee: Member) -> None:
        self._code.do(op.Store, self._frame, frame)
        self._code.do(op.Branch, callee.function.blocks[0].id)

    def _push_and_pop(self, site: _Site, number: int | None) -> None:
        """`number` tells the calls of one function apart, if there are several."""
        code, type_of = self._code, self._program.type_of
        layouts = {v: site.caller.layout(type_of(v)) for v in sorted(self._live[site.onward])}
        places, size = [], site.caller.size
        for value, layout in sorted(layouts.items(), key=lambda pair: -pair[1].align):
            places.append((value, align_up(size, layout.align), layout.align))
            size = align_up(size, layout.align) + layout.size
        size = align_up(max(size + (0 if number is None else _WORD), 1), self._align)
        # One that cannot fit must not wrap the frame pointer round.
        step = code.editor.integer(32, min(size, self._stacks.size + 1))

        code.start(site.push)
        frame = code.load(self._frame)
        following = code.compute(op.IAdd, frame, step)
        self._check_room(following, site.caller, site.callee)
        for value, offset, align in places:
            address = self._address(code, frame, offset, type_of(value))
            code.do(op.Store, address, code.load(self._slots[value]), ALIGNED_ACCESS, align)
        if number is not None:
            address = self._address(code, frame, size - _WORD, self._stacks.word)
            code.do(op.Store, address, code.like(frame, number), ALIGNED_ACCESS, _WORD)
        self._enter(following, site.callee)

        code.start(site.pop)
        frame = code.compute(op.ISub, code.load(self._frame), step)
        code.do(op.Store, self._frame, frame)
        for value, offset, align in places:
            address = self._address(code, frame, offset, type_of(value))
            restored = code.value(op.Load, type_of(value), address, ALIGNED_ACCESS, align)
            code.do(op.Store, self._slots[value], restored)
        code.do(op.Branch, site.onward)

    def _leave_at(self, base: int) -> None:
        code, entry = self._code, self._entry
        done, onward = code.editor.new_ids(2)
        is_first = code.compare(op.IEqual, code.load(self._frame), base)
        code.do(op.BranchConditional, is_first, done, onward)
        code.start(done)
        has_result = self._has_result(entry)
        code.leave(has_result and code.load(self._inbox(entry.original, entry.function.head.type)))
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
