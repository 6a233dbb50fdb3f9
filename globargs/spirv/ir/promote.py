"""Turning local variables that are only loaded and stored into plain values."""

from collections import defaultdict
from collections.abc import Iterable

from globargs.spirv.binary import op
from globargs.spirv.binary.enums import Space
from globargs.spirv.ir import simplify
from globargs.spirv.ir.builder import Builder
from globargs.spirv.ir.code import Function, Instruction
from globargs.spirv.ir.flow import Graph
from globargs.spirv.ir.program import Program

_CASTS = (op.Bitcast, op.CopyObject, op.PtrCastToGeneric, op.GenericCastToPtr)
_MARKERS = (op.LifetimeStart, op.LifetimeStop)
_SAME_BITS = {Space.GLOBAL, Space.GENERIC}


def promote_pointers(program: Program, function: Function) -> None:
    variables = function.instructions(op.Variable)
    pointers = [v for v in variables if program.space(program.pointee(v.type)) is not None]
    promote(program, function, pointers)


def promote(program: Program, function: Function, variables: Iterable[Instruction]) -> None:
    held = {each.id: program.pointee(each.type) for each in variables}
    if not held:
        return
    uses, slots = function.uses(), {}
    for variable in held:
        slots.update(dict.fromkeys(_accesses(program, uses, variable, held[variable]), variable))
    if slots:
        _Promoter(program, function, held).run(slots)


def _accesses(
    program: Program, uses: defaultdict[int, list[Instruction]], variable: int, held: int
) -> list[Instruction]:
    """The variable and all that names it; or nothing, if that does more than load and store it."""
    found, aliases = [program.definition(variable)], [variable]
    if found[0].initializer:
        return []
    for alias in aliases:
        for user in uses[alias]:
            if user.opcode in (op.Load, op.Store):
                moved = user.type or program.type_of(user.value)
                spaces = {program.space(moved), program.space(held)}
                is_value = user.opcode == op.Store and user.value == alias
                is_alike = None not in spaces and (len(spaces) == 1 or spaces == _SAME_BITS)
                if is_value or not (moved == held or is_alike):
                    return []
            elif user.opcode in _CASTS and program.space(user.type) is not None:
                aliases.append(user.id)
            elif user.opcode not in _MARKERS:
                return []
            found.append(user)
    return found


class _Promoter:
    def __init__(self, program: Program, function: Function, held: dict[int, int]) -> None:
        self._program = program
        self._function = function
        self._held = held
        self._graph = Graph(function)
        self._at_end: dict[tuple[int, int], int] = {}
        """By block and variable."""
        self._phis: dict[tuple[int, int], Instruction] = {}
        self._unfinished: list[tuple[int, int]] = []

    def run(self, slots: dict[Instruction, int]) -> None:
        code = Builder(self._program, self._function)
        # A load that comes before any store in its block is first given a stand-in.
        waiting = []
        for each in code.visit(slots.__contains__):
            key = code.block.id, slots[each]
            if each.opcode == op.Store:
                self._at_end[key] = _converted(code, each.value, self._held[key[1]])
            elif each.opcode == op.Load:
                value = self._at_end.get(key)
                if value is None:
                    value = code.value(op.CopyObject, self._held[key[1]], 0)
                    waiting.append((code.block.instructions[-1], key))
                code.define(each, _converted(code, value, each.type))
        for stand_in, key in waiting:
            stand_in.operand = self._at_start(*key)
        for label, variable in self._unfinished:
            sources = self._graph.predecessors[label]
            values = [
                self._at_end.get((s, variable)) or self._at_start(s, variable) for s in sources
            ]
            self._phis[label, variable].set_edges(list(zip(values, sources, strict=True)))
        simplify.forward(self._function, self._phis.values())

    def _at_start(self, label: int, variable: int) -> int:
        graph, program = self._graph, self._program
        while label != graph.entry and label in graph.dominators:
            if len(graph.predecessors[label]) > 1:
                return self._phi(label, variable)
            (label,) = graph.predecessors[label]
            if (label, variable) in self._at_end:
                return self._at_end[label, variable]
        return program.constant(op.Undef, self._held[variable])

    def _phi(self, label: int, variable: int) -> int:
        if (label, variable) not in self._phis:
            phi = Instruction(op.Phi, self._held[variable], self._program.editor.new_id(), [], ())
            self._phis[label, variable] = self._program.values[phi.id] = phi
            self._graph.blocks[label].instructions.insert(0, phi)
            self._unfinished.append((label, variable))
        return self._phis[label, variable].id


def _converted(code: Builder, pointer: int, type_id: int) -> int:
    program = code.program
    if program.space_of(pointer) == program.space(type_id):
        return code.cast(op.Bitcast, type_id, pointer)
    return code.value(op.ConvertUToPtr, type_id, code.address(pointer))
