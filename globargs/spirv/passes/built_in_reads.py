"""Mesa can load a built-in only whole. For a load through a cast of it, the build never ends.

DPC++ reads the y of an id at its byte 8. Here each such pointer becomes a number, which says
which built-in it points into, and where. Mesa folds those numbers away.
"""

from collections.abc import Collection

from globargs.model.target import Obstacle, Target, Unrepairable
from globargs.spirv.analysis.constants import Evaluator
from globargs.spirv.analysis.types import Types
from globargs.spirv.binary import groups, op
from globargs.spirv.binary.search import reachable
from globargs.spirv.ir.builder import Builder
from globargs.spirv.ir.code import Function, Instruction
from globargs.spirv.ir.numbers import Number
from globargs.spirv.ir.program import Program
from globargs.spirv.ir.promote import promote_pointers
from globargs.support.names import show

SUMMARY = "loads built-ins whole, in place of single bytes or words of them"

_DERIVING = (*groups.POINTER_CASTS, *groups.TYPED_CHAINS, op.Phi, op.Select)
_SPACING = 64
"""More than the size of any built-in."""


def run(program: Program, target: Target) -> bool:
    index = program.index
    mentions = index.mentions(index.built_ins, index.code_start, len(index.words))
    odd = [at for at, _, _ in mentions if index.opcode(at) in (*_DERIVING, op.Store)]
    if not odd:
        return False
    types = Evaluator(index).types
    for function in program.functions_at(odd):
        promote_pointers(program, function)
        _Reads(program, types, function).run()
    return True


class _Reads:
    def __init__(self, program: Program, types: Types, function: Function) -> None:
        self._program = program
        self._types = types
        self._code = Builder(program, function)
        self._word = program.editor.integer_type(32)
        self._uses = function.uses()
        self._variables = [v for v in sorted(program.index.built_ins) if self._uses[v]]
        self._sources: dict[int, list[int]] = {}
        """By pointer, the built-ins that it may point into."""
        for variable in self._variables:
            for pointer in reachable([variable], self._derived):
                self._sources.setdefault(pointer, []).append(variable)
        self._steps = sorted(self._sources.keys() - self._variables)
        self._numbers = dict(
            zip(self._steps, program.editor.new_ids(len(self._steps)), strict=True)
        )
        for variable in self._variables:
            self._numbers[variable] = program.editor.integer(32, self._start(variable))

    def run(self) -> None:
        users = {user for step in self._steps for user in self._uses[step]}
        wanted = users.union(map(self._program.definition, self._steps))
        for each in self._code.visit(wanted.__contains__):
            if each.opcode == op.Load:
                self._code.define(each, self._load(each))
            elif each.id in self._numbers:
                self._step(each)
            else:
                raise self._unrepairable()

    def _derived(self, pointer: int) -> list[int]:
        made = (user for user in self._uses[pointer] if user.opcode in _DERIVING)
        return [each.id for each in made if self._program.space(each.type) is not None]

    def _start(self, variable: int) -> int:
        return _SPACING * self._variables.index(variable)

    def _number(self, pointer: int) -> int:
        if self._program.definition(pointer).opcode == op.Undef:
            return self._program.null(self._word)
        if pointer not in self._numbers:
            raise self._unrepairable()
        return self._numbers[pointer]

    def _step(self, each: Instruction) -> None:
        if each.opcode == op.Phi:
            edges = [(self._number(value), label) for value, label in each.edges()]
            opcode, operands = op.Phi, [word for edge in edges for word in edge]
        elif each.opcode == op.Select:
            sides = map(self._number, (each.object_1, each.object_2))
            opcode, operands = op.Select, [each.condition, *sides]
        elif each.opcode in groups.TYPED_CHAINS:
            opcode, operands = op.IAdd, [self._number(each.base), self._offset(each).id]
        else:
            opcode, operands = op.CopyObject, [self._number(each.base)]
        self._code.value(opcode, self._word, *operands, result=self._numbers[each.id])

    def _offset(self, chain: Instruction) -> Number:
        program = self._program
        held = program.pointee(program.type_of(chain.base))
        steps = [(chain.element, held)] if chain.opcode in groups.ELEMENT_CHAINS else []
        for place in chain.indexes:
            if program.definition(held).opcode == op.TypeStruct:
                raise self._unrepairable()
            held = program.definition(held).element_type
            steps.append((place, held))
        offset = Number(self._code, program.null(self._word))
        for place, unit in steps:
            count = Number(self._code, place).resized(32, is_signed=True)
            offset += count * self._types.layout(unit).size
        return offset

    def _load(self, load: Instruction) -> int:
        start, made = Number(self._code, self._numbers[load.pointer]), self._program.definition
        sources = self._sources[load.pointer]
        if made(load.type).opcode != op.TypeVector:
            return self._scalar(sources, start, load.type)
        held = made(load.type).element_type
        offsets = (
            n * self._program.bits(held) // 8 for n in range(made(load.type).component_count)
        )
        parts = [self._scalar(sources, start + offset, held) for offset in offsets]
        return self._code.value(op.CompositeConstruct, load.type, *parts)

    def _scalar(self, sources: Collection[int], start: Number, type_id: int) -> int:
        code, program = self._code, self._program
        if not (bits := program.bits(type_id)):
            raise self._unrepairable()
        found = Number(code, program.null(program.editor.integer_type(bits)))
        for variable in sources:
            for place, component in enumerate(code.components(code.load(variable))):
                # What is loaded may be a part of this component, or hold it as a part.
                own_bits = program.bits(program.type_of(component))
                ahead = (start - self._start(variable)) * 8 - place * own_bits
                overlaps = (ahead < own_bits) & (ahead > -bits)
                part = (Number(code, component) >> ahead.at_least(0)).resized(bits)
                found |= overlaps.choose(part << (-ahead).at_least(0), 0)
        return code.cast(op.Bitcast, type_id, found.id)

    def _unrepairable(self) -> Unrepairable:
        name = self._program.outline.name(self._code.function.id)
        cause = f"{show(name)} does more with the address of a built-in than load numbers from it"
        return Unrepairable(Obstacle(name, cause, "copy the built-in to a variable first"))
