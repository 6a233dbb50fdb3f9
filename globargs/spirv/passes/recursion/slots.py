"""Jumps into the middle of a function break SSA.

So values first move into variables, the *slots*, and are promoted again once the jumps are final.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence, Set

from globargs.spirv.binary import op
from globargs.spirv.binary.search import reachable
from globargs.spirv.ir import simplify
from globargs.spirv.ir.builder import Builder
from globargs.spirv.ir.code import Instruction
from globargs.spirv.ir.flow import Edges, Graph
from globargs.spirv.ir.promote import promote
from globargs.spirv.passes.recursion.member import Member


def _backwards(starts: Set[int], earlier: Edges, ends: Set[int]) -> set[int]:
    return reachable(starts, lambda label: (each for each in earlier[label] if each not in ends))


class Slots:
    def __init__(self, code: Builder) -> None:
        """They belong to the function that `code` builds, where the members' blocks will go."""
        self.code = code
        self._all: list[int] = []
        self.of_value: dict[int, int] = {}
        """By value that outlives its block."""
        self._inboxes: dict[int, int] = {}
        """By parameter or phi, and by function for its result: the slot where that arrives."""
        self.live: defaultdict[int, set[int]] = defaultdict(set)
        """By block, the values that it needs from earlier ones."""

    def new(self, type_id: int) -> int:
        self._all.append(self.code.variable(type_id))
        return self._all[-1]

    def inbox(self, key: int, type_id: int) -> int:
        if key not in self._inboxes:
            self._inboxes[key] = self.new(type_id)
        return self._inboxes[key]

    def receive(self, code: Builder, key: int, value: Instruction) -> None:
        code.value(op.Load, value.type, self.inbox(key, value.type), result=value.id)

    def receive_parameters(self, member: Member, fixed: Mapping[int, int]) -> None:
        """`fixed` gives the value of each that is the same in every call."""
        code, first = member.code, member.function.blocks[0].instructions[0]
        type_of, parameters = code.program.type_of, member.function.parameters
        alike = {p: value for p, value in fixed.items() if type_of(p) == type_of(value)}
        member.function.rename(alike)
        for _ in code.visit(lambda each: each is first):
            for each in (p for p in parameters if p.id not in alike):
                if each.id in fixed:
                    code.define(each, code.cast(op.Bitcast, each.type, fixed[each.id]))
                else:
                    self.receive(code, each.id, each)
            code.keep(first)

    def send(self, code: Builder, callee: Member, arguments: Sequence[int]) -> None:
        for parameter, value in zip(callee.function.parameters, arguments, strict=True):
            if parameter.id in self._inboxes:
                code.do(op.Store, self._inboxes[parameter.id], value)

    def demote_phis(self, member: Member) -> None:
        code, function = member.code, member.function
        ends = {block.id: block.instructions[-1] for block in function.blocks}
        leaving = defaultdict(list)
        for phi in function.instructions(op.Phi):
            for value, label in phi.edges():
                leaving[ends[label]].append((self.inbox(phi.id, phi.type), value))
        for each in code.visit(lambda each: each.opcode == op.Phi or each in leaving):
            if each.opcode == op.Phi:
                self.receive(code, each.id, each)
            else:
                for inbox, value in leaving[each]:
                    code.do(op.Store, inbox, value)
                code.keep(each)

    def demote_values(self, member: Member) -> None:
        code, function, earlier = member.code, member.function, member.predecessors()
        homes = {each.id: b.id for b in function.blocks for each in b.instructions if each.id}
        users = defaultdict(set)
        for block in function.blocks:
            for value in (v for each in block.instructions for v in each.inputs() if v in homes):
                if homes[value] != block.id:
                    users[value].add(block.id)
        for value, labels in users.items():
            self.of_value[value] = self.new(code.program.type_of(value))
            for label in _backwards(labels, earlier, {homes[value]}):
                self.live[label].add(value)
        for each in code.visit(lambda each: not users.keys().isdisjoint([each.id, *each.inputs()])):
            brought = [v for v in each.inputs() if v in self.live[code.block.id]]
            each.rename({value: code.load(self.of_value[value]) for value in brought})
            if code.keep(each) in users:
                code.do(op.Store, self.of_value[each.id], each.id)

    def needs(self, graph: Graph) -> dict[int, set[int]]:
        """By block, the slots that may be read before they are next written."""
        needs = {label: set[int]() for label in graph.blocks}
        readers, writers = defaultdict(set), defaultdict(set)
        for label, block in graph.blocks.items():
            for each in block.instructions:
                if each.opcode == op.Store:
                    writers[each.pointer].add(label)
                elif each.opcode == op.Load and label not in writers[each.pointer]:
                    readers[each.pointer].add(label)
        for slot in self._all:
            for label in _backwards(readers[slot], graph.predecessors, writers[slot]):
                needs[label].add(slot)
        return needs

    def promote(self, origins: Mapping[Instruction, int]) -> None:
        """Finishes the function. `origins` gives the ids whose decorations instructions get."""
        program, function = self.code.program, self.code.function
        promote(program, function, map(program.definition, self._all))
        simplify.forward_copies(function)
        for each in function.instructions():
            if each in origins:
                program.copy_decorations(origins[each], each.id)
