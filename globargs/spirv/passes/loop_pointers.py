"""When Mesa unrolls a loop, a later phi loses any pointer that was worked out in that loop.

So `if (c) do *p++ = 1; while (++i < 4); *p = 7;` stores the 7 in the wrong place, or not at all.
Mesa also shares equal pointers, inlines every call and makes phis of private variables. Hence any
pointer after the start of a loop is at risk, once it goes into a phi, a variable or a result.

Mesa does carry arithmetic out of a loop. So such a pointer travels as its address plus a zero that
Mesa cannot see through until it has turned pointers into numbers. The sum is then folded away.
"""

import math
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from itertools import islice
from typing import NamedTuple

from globargs.model.target import Target
from globargs.plan import callgraph
from globargs.spirv.analysis import pointers
from globargs.spirv.binary import groups, op
from globargs.spirv.binary.enums import Space
from globargs.spirv.binary.named import Operands
from globargs.spirv.binary.outline import Outline
from globargs.spirv.ir import simplify
from globargs.spirv.ir.builder import Builder
from globargs.spirv.ir.code import Function, Instruction
from globargs.spirv.ir.program import Program
from globargs.spirv.ir.promote import promote_pointers
from globargs.spirv.passes import idioms

SUMMARY = "passes pointers out of loops as numbers, which unrolling does not lose"

_HAND_ON = (op.Phi, op.Store, op.ReturnValue, op.FunctionCall, op.CompositeInsert)
_MOST_PARTS = 4096


class _Slot(NamedTuple):
    """A pointer in a value, and the members that lead to it."""

    type: int
    path: tuple[int, ...] = ()


def run(program: Program, target: Target) -> bool:
    holders = _Holders(program)
    # Functions that are only declared come first, and may return or take pointers too.
    first = min((body.at for body in program.outline.bodies.values()), default=math.inf)
    found = (at for at in holders.positions() if at >= first)
    suspects = dict.fromkeys(program.outline.body_at(at).id for at in found)
    if not suspects:
        return False
    loops = _loop_starts(program.outline)
    changes = [
        _Carrier(program, holders, program.function(function), loops[function]).run()
        for function in suspects
        if loops.get(function)
    ]
    return any(changes)


def _loop_starts(outline: Outline) -> dict[int, set[int]]:
    """By function, the positions from which on some loop may have begun, in it or in another.

    Positions will do, since a block comes after all that dominate it.
    """
    index, starts = outline.index, defaultdict(set)
    labels = index.code(op.Label)
    for shape, bodies in outline.shapes.items():
        tops = {to for block, following in enumerate(shape) for to in following if to <= block}
        for body in bodies if tops else ():
            own = outline.within(body, labels)
            starts[body.id] = {own[top] for top in tops}

    def calls(function: int) -> Iterator[tuple[int, int]]:
        found = outline.calls[function]
        return zip(found, index.column(Operands.function, found), strict=True)

    order = callgraph.in_callee_order(outline.callees, outline.entry_points)
    for function in order:
        starts[function] |= {at for at, callee in calls(function) if starts.get(callee)}
    for function in reversed(order):
        first = min(starts[function], default=len(index.words))
        for at, callee in calls(function):
            if at > first:
                starts[callee].add(0)
    return starts


class _Holders:
    """The types that are pointers, or structs with a pointer in them."""

    def __init__(self, program: Program) -> None:
        self._program = program
        index = program.index
        self._held = {each.id for each in index.each(op.TypePointer)}
        for each in index.each(op.TypeStruct):
            if not self._held.isdisjoint(each.members):
                self._held.add(each.id)
        self.slots = cache(self._slots)

    def positions(self) -> list[int]:
        """Of instructions without which a function can hand no pointer on."""
        index = self._program.index
        slots = {
            each.id
            for each in index.each(op.TypePointer)
            if each.pointee in self._held and each.storage_class in (Space.FUNCTION, Space.GENERIC)
        }
        places = (op.Variable, op.FunctionParameter, op.Load, op.ConvertUToPtr)
        return [
            *self._addresses(),
            *(at for at in index.code(op.Phi, op.Function) if index.type_at(at) in self._held),
            *(
                at
                for at in (index.code(*places, *groups.POINTER_STEPS) if slots else ())
                if index.type_at(at) in slots
            ),
        ]

    def _addresses(self) -> list[int]:
        """Without those that only become a pointer again, as a HIP kernel's arguments do."""
        index = self._program.index
        made = index.by_id(index.code(op.ConvertPtrToU))
        uses = index.mentions(made, index.code_start, len(index.words))
        return sorted(
            {made[index.words[p]] for at, p, _ in uses if index.opcode(at) != op.ConvertUToPtr}
        )

    def _slots(self, type_id: int) -> list[_Slot]:
        parts = [_Slot(type_id)]
        for part in islice(parts, _MOST_PARTS):
            declared = self._program.definition(part.type)
            if declared.opcode == op.TypeStruct and part.type in self._held:
                parts += (_Slot(each, (*part.path, n)) for n, each in enumerate(declared.members))
        return [part for part in parts if self._program.space(part.type) is not None]


class _Carrier:
    def __init__(
        self, program: Program, holders: _Holders, function: Function, loops: set[int]
    ) -> None:
        self._program = program
        self._slots = holders.slots
        self._function = function
        self._code = Builder(program, function)
        self._loops = sorted(loops)[:2]
        body, blocks = program.outline.bodies[function.id], [each.id for each in function.blocks]
        starts = program.outline.within(body, program.index.find(op.Label))
        self._labels = dict(zip(blocks, starts, strict=True))
        self._ends = dict(zip(blocks, [*starts[1:], body.end], strict=True))

    def run(self) -> bool:
        promote_pointers(self._program, self._function)
        simplify.forward_copies(self._function)
        self._merge_returns()
        return any([self._carry_addresses(), self._carry_phis(), self._carry_stores()])

    def _is_at_risk(self, label: int, joined_at: int = 0) -> bool:
        """Whether a loop may begin before this block ends. A loop's own phis are safe from it."""
        own = self._labels.get(joined_at)
        return any(start != own and start < self._ends.get(label, 0) for start in self._loops)

    def _exposed(self, opcode: int) -> Iterator[Instruction]:
        for block in self._function.blocks:
            if self._is_at_risk(block.id):
                yield from (each for each in block.instructions if each.opcode == opcode)

    def _disguised(self, address: int) -> int:
        """The zero is the address of the first byte of an array at address 0."""
        code, editor = self._code, self._code.editor
        byte, zero = editor.integer_type(8), code.like(address, 0)
        array = editor.type(op.TypeArray, byte, editor.integer(32, 1))
        whole = code.value(op.ConvertUToPtr, editor.pointer_type(Space.GLOBAL, array), zero)
        first = code.value(op.AccessChain, editor.pointer_type(Space.GLOBAL, byte), whole, zero)
        return code.compute(op.IAdd, address, code.address(first))

    def _number(self, value: int, slot: _Slot) -> int:
        if slot.path:
            value = self._code.value(op.CompositeExtract, slot.type, value, *slot.path)
        return self._disguised(self._code.address(value))

    def _merge_returns(self) -> None:
        """Mesa would make a phi of them."""
        code, returned = self._code, self._function.head.type
        ends = list(self._function.instructions(op.ReturnValue))
        if len(ends) > 1 and self._slots(returned):
            after, edges = code.editor.new_id(), list[int]()
            for each in code.visit(ends.__contains__):
                edges += (each.value, code.block.id)
                code.do(op.Branch, after)
            code.start(after)
            code.leave(code.value(op.Phi, returned, *edges))

    def _carry_addresses(self) -> bool:
        """To Mesa, a pointer that was turned into a number is still that pointer."""
        program, code = self._program, self._code
        handed_on = {v for each in self._function.instructions(*_HAND_ON) for v in each.inputs()}
        risky = {
            each
            for each in self._exposed(op.ConvertPtrToU)
            if each.id in handed_on and pointers.pointer_behind(program, each.id)
        }
        for each in code.visit(risky.__contains__):
            code.define(each, self._disguised(code.address(each.pointer)))
        return bool(risky)

    def _carry_phis(self) -> bool:
        """Each pointer in a phi gets a twin, which is a phi of numbers."""
        code, blocks = self._code, self._function.blocks
        ends = {block.id: block.instructions[-1] for block in blocks}
        twins = defaultdict[Instruction, dict[_Slot, Instruction]](dict)
        leaving, by_last = defaultdict(list), defaultdict(list)
        for block in blocks:
            phis = block.phis()
            for phi in (phi for phi in phis if self._slots(phi.type)):
                if any(self._is_at_risk(label, block.id) for _, label in phi.edges()):
                    by_last[phis[-1]].append(phi)
                    for value, label in phi.edges():
                        leaving[ends[label]].append((phi, value))
                    for slot in self._slots(phi.type):
                        word, result = self._program.address_type, code.editor.new_id()
                        twins[phi][slot] = Instruction(op.Phi, word, result, [], ())
        for end in code.visit(leaving.__contains__):
            for phi, value in leaving[end]:
                for slot, twin in twins[phi].items():
                    twin.set_edges([*twin.edges(), (self._number(value, slot), code.block.id)])
            code.keep(end)
        for last in code.visit(by_last.__contains__):
            code.keep(last)
            for twin in (twin for phi in by_last[last] for twin in twins[phi].values()):
                code.keep(twin)
            for phi in by_last[last]:
                self._rebuild(phi, twins[phi])
        self._function.remove({phi for phi in twins if self._program.space(phi.type) is not None})
        return bool(twins)

    def _rebuild(self, phi: Instruction, twins: dict[_Slot, Instruction]) -> None:
        code, result = self._code, phi.id
        value = phi.id = code.editor.new_id()
        for slot, twin in twins.items():
            pointer = code.value(op.ConvertUToPtr, slot.type, twin.id)
            parts = (pointer, value, *slot.path)
            value = code.value(op.CompositeInsert, phi.type, *parts) if slot.path else pointer
        code.value(op.CopyObject, phi.type, value, result=result)

    def _carry_stores(self) -> bool:
        program, code = self._program, self._code
        risky = {
            each
            for each in self._exposed(op.Store)
            if self._slots(program.type_of(each.value)) and self._is_private(each.pointer)
        }
        for each in code.visit(risky.__contains__):
            held, space = program.type_of(each.value), program.space_of(each.pointer) or 0
            if program.space(held) is None:
                code.keep(each)
            for slot in self._slots(held):
                place = each.pointer
                if slot.path:
                    members = (code.editor.integer(32, member) for member in slot.path)
                    inner = code.editor.pointer_type(space, slot.type)
                    place = code.value(op.AccessChain, inner, place, *members)
                place = idioms.pointing_to(code, place, program.address_type)
                stated = () if slot.path else each.memory_operands
                code.do(op.Store, place, self._number(each.value, slot), *stated)
        return bool(risky)

    def _is_private(self, pointer: int) -> bool:
        program = self._program
        return Space.FUNCTION in map(program.space_of, (pointer, pointers.root(program, pointer)))
