"""Which blocks every work-item of a work-group reaches together, for one kernel."""

from collections.abc import Mapping

from globargs.spirv.analysis import collectives, pointers
from globargs.spirv.binary import groups, op
from globargs.spirv.binary.enums import BuiltIn, Scope, Space
from globargs.spirv.binary.search import reachable
from globargs.spirv.ir.code import Block, Function, Instruction
from globargs.spirv.ir.flow import EXIT, Graph
from globargs.spirv.ir.program import Program

_SAME_IN_A_GROUP = (
    *(BuiltIn.NUM_WORKGROUPS, BuiltIn.WORKGROUP_SIZE, BuiltIn.WORKGROUP_ID, BuiltIn.WORK_DIM),
    *(BuiltIn.GLOBAL_SIZE, BuiltIn.ENQUEUED_WORKGROUP_SIZE, BuiltIn.GLOBAL_OFFSET),
    *(BuiltIn.SUBGROUP_MAX_SIZE, BuiltIn.NUM_SUBGROUPS, BuiltIn.NUM_ENQUEUED_SUBGROUPS),
)
# These give the same result for the same operands. A load does too, unless the program has a race.
_PURE = {
    *range(op.VectorExtractDynamic, op.CopyObject + 1),
    *range(op.ConvertFToU, op.BitCount + 1),
    *groups.POINTER_STEPS,
    *(op.Undef, op.Load, op.Phi, op.ExtInst, op.PtrEqual, op.PtrNotEqual, op.PtrDiff, op.ExpectKHR),
    op.Variable,
}
_READING = (op.Load, op.LifetimeStart, op.LifetimeStop)
_WRITING = (op.Store, op.CopyMemory, op.CopyMemorySized)


def divergent_blocks(program: Program, kernel: int) -> set[int]:
    """The blocks, in all that the kernel calls, that some work-items may skip or repeat."""
    functions = {f: program.function(f) for f in sorted(program.outline.reached([kernel]))}
    analysis = _Analysis(program, functions)
    before = -1
    while before < len(analysis.values) + len(analysis.blocks):
        before = len(analysis.values) + len(analysis.blocks)
        for function in functions.values():
            analysis.spread(function)
    return analysis.blocks


def _writes_to(each: Instruction, pointer: int) -> bool:
    """Whether it writes there, and does nothing else with the pointer."""
    return each.opcode in _WRITING and not (each.opcode == op.Store and each.value == pointer)


class _Analysis:
    def __init__(self, program: Program, functions: dict[int, Function]) -> None:
        self._program = program
        self._functions = functions
        self._graphs = {
            result: Graph(f, Block.ordinary_successors) for result, f in functions.items()
        }
        self._branches: set[int] = set()
        self.blocks: set[int] = set()
        built_ins = program.index.built_ins.items()
        self.values = {variable for variable, kind in built_ins if kind not in _SAME_IN_A_GROUP}
        """What may differ between work-items. A function stands for what it returns."""
        self._homes: dict[int, int] = {}
        """By pointer, the private variable or the struct passed by value that it points into."""
        for function in functions.values():
            uses = function.uses()
            for each in (*function.parameters, *function.instructions(op.Variable)):
                if program.space(each.type) == Space.FUNCTION:
                    self._follow(uses, each)

    def _follow(self, uses: Mapping[int, list[Instruction]], home: Instruction) -> None:
        """It holds the same for all, until they store what differs or its address gets out."""
        derived = [home.id]
        for value in derived:
            self._homes[value] = home.id
            for user in uses[value]:
                if pointers.base_position(self._program, user) is not None:
                    derived.append(user.id)
                elif user.opcode not in _READING and not self._is_copied(user, value):
                    # A parameter may stand for the caller's memory, where we see no store.
                    is_seen = home.opcode == op.Variable and _writes_to(user, value)
                    if not is_seen:
                        self.values.add(home.id)

    def _is_copied(self, user: Instruction, value: int) -> bool:
        if user.opcode != op.FunctionCall or user.function not in self._functions:
            return user.opcode in (op.CopyMemory, op.CopyMemorySized) and user.destination != value
        pairs = zip(user.arguments, self._functions[user.function].parameters, strict=True)
        return all(p.id in self._program.index.by_value for given, p in pairs if given == value)

    def spread(self, function: Function) -> None:
        values = self.values
        for block in function.blocks:
            for each in block.instructions:
                varies = not values.isdisjoint(each.inputs())
                if each.opcode == op.FunctionCall and each.function in self._functions:
                    self._enter(each, block.id in self.blocks)
                    varies = each.function in values
                elif self._is_for_whole_group(each):
                    varies = False
                elif each.opcode in _WRITING:
                    if (varies or block.id in self.blocks) and (home := self._written(each)):
                        values.add(home)
                elif each.opcode not in _PURE:
                    varies |= bool(each.id)
                if each.opcode == op.ReturnValue and (varies or block.id in self.blocks):
                    values.add(function.id)
                elif each.id and (varies or block.id in self.blocks):
                    values.add(each.id)
                elif varies and block.successors() and each is block.instructions[-1]:
                    self._diverge(self._graphs[function.id], block.id)

    def _written(self, write: Instruction) -> int | None:
        return self._homes.get(write.pointer if write.opcode == op.Store else write.destination)

    def _is_for_whole_group(self, each: Instruction) -> bool:
        """A vote, a broadcast or a reduction, which gives every work-item the same."""
        if each.opcode not in groups.SCOPED_GROUPS:
            return False
        is_fold = each.opcode in (*collectives.ARITHMETIC, *collectives.EXTREMES)
        is_scan = is_fold and each.operation != collectives.REDUCE
        return self._program.number(each.execution) == Scope.WORKGROUP and not is_scan

    def _enter(self, call: Instruction, is_divergent: bool) -> None:
        callee = self._functions[call.function]
        pairs = zip(call.arguments, callee.parameters, strict=True)
        self.values.update([parameter.id for value, parameter in pairs if value in self.values])
        if is_divergent:
            self.blocks.update(block.id for block in callee.blocks)

    def _diverge(self, graph: Graph, branch: int) -> None:
        """Work-items go their own ways until the first block that all paths pass through."""
        if branch in self._branches:
            return
        self._branches.add(branch)
        join = graph.post_dominators.get(branch, EXIT)
        onwards = graph.successors
        before_join = reachable(onwards[branch], lambda at: () if at == join else onwards[at])
        self.blocks |= before_join - {join}
        if join != EXIT:
            self.values.update(phi.id for phi in graph.blocks[join].phis())
