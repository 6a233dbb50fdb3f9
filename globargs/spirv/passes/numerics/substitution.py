"""Turning instructions into calls of functions that we add to the module."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

from globargs.spirv.analysis import pointers
from globargs.spirv.binary import op, std
from globargs.spirv.binary.editor import string
from globargs.spirv.binary.named import Operands
from globargs.spirv.ir.builder import Builder, replace_each
from globargs.spirv.ir.code import Function, Instruction
from globargs.spirv.ir.numbers import Number
from globargs.spirv.ir.program import Program
from globargs.spirv.passes.numerics.reals import Real

DIVIDE = -1
"""Stands for OpFDiv among the instructions of OpenCL.std."""
# The passes that substitute, in their order. Each also repairs the functions that those before it
# added, and leaves the others alone, so that lowering twice changes nothing.
_PASSES = ("math_functions", "unfused_math", "whole_doubles", "float_division", "double_precision")
_PREFIX = "globargs."
_OF_WHOLE_VECTORS = (std.length, std.distance, std.normalize)

Scalar = Real | Number
Formula = Callable[..., Scalar | Sequence[Scalar]]
"""From scalar operands, the result, and what goes through a pointer operand if there is one.

A function of whole vectors gets a list for each, and returns a list.
"""
Table = Mapping[tuple[int, int], Formula]
"""By the instruction, and the width of its first operand."""


class _Use(NamedTuple):
    which: int
    returned: int
    taken: tuple[int, ...]


def substitute(
    program: Program,
    name: str,
    table: Table,
    divisions: Iterable[int] = (),
    *,
    if_fuses: bool | None = None,
) -> bool:
    """`divisions` are positions. With `if_fuses`, the other kind of device keeps its own code."""
    index, outline = program.index, program.outline
    calls = index.where(Operands.instruction, {which for which, _ in table}, index.code(op.ExtInst))
    later = tuple(_PREFIX + each for each in _PASSES[_PASSES.index(name) :])

    def may_fit(at: int) -> bool:
        which = DIVIDE if index.opcode(at) == op.FDiv else index.view(at).instruction
        width = program.bits(program.scalar_type(index.type_at(at)))
        fits = (which, width) in table or which == std.ilogb
        return fits and not index.symbol(outline.body_at(at).id).startswith(later)

    wanted = index.by_id(sorted(filter(may_fit, (*calls, *divisions))))
    library = _Library(program, name, table, if_fuses)
    return library.replace(program.functions_at(wanted.values()), lambda each: each.id in wanted)


class _Library:
    def __init__(self, program: Program, name: str, table: Table, if_fuses: bool | None) -> None:
        self._program, self._name, self._table, self._if_fuses = program, name, table, if_fuses
        self._functions: dict[_Use, int] = {}

    def replace(self, functions: Iterable[Function], may: Callable[[Instruction], bool]) -> bool:
        return replace_each(
            self._program, functions, lambda each: may(each) and self._use(each), self._call
        )

    def _use(self, each: Instruction) -> _Use | None:
        program = self._program
        if each.opcode != op.FDiv and not pointers.is_standard(program, each):
            return None
        which = DIVIDE if each.opcode == op.FDiv else each.instruction
        use = _Use(which, each.type, tuple(map(program.type_of, _arguments(each))))
        return use if self._key(use) in self._table else None

    def _key(self, use: _Use) -> tuple[int, int]:
        return use.which, self._program.bits(self._program.scalar_type(use.taken[0]))

    def _call(self, code: Builder, each: Instruction) -> None:
        use = self._use(each)
        assert use
        if use not in self._functions:
            self._functions[use] = self._define(use)
        code.editor.forgotten.add(each.id)
        result = code.value(op.FunctionCall, each.type, self._functions[use], *_arguments(each))
        code.define(each, result)

    def _define(self, use: _Use) -> int:
        code = Builder.new_function(self._program, use.returned, *use.taken)
        function = code.function
        code.editor.add(op.Name, function.id, *string(f"{_PREFIX}{self._name}.{function.id}"))
        arguments = [parameter.id for parameter in function.parameters]

        def ours() -> int:
            return _apply(code, self._table[self._key(use)], use, arguments)

        def drivers() -> int:
            if use.which == DIVIDE:
                return code.value(op.FDiv, use.returned, *arguments)
            return code.standard(use.which, use.returned, *arguments)

        if self._if_fuses is None:
            code.leave(ours())
        else:
            sides = (ours, drivers) if self._if_fuses else (drivers, ours)
            zero = self._program.null(self._program.scalar_type(use.taken[0]))
            code.leave(code.branch(Real(code, zero).fuses().id, *sides))

        def is_another(each: Instruction) -> bool:
            inner = self._use(each)
            is_ours = each.opcode != op.FDiv or self._if_fuses is not None
            return is_ours and inner is not None and self._key(inner) != self._key(use)

        self.replace([function], is_another)
        return function.id


def _arguments(each: Instruction) -> Sequence[int]:
    return (each.operand_1, each.operand_2) if each.opcode == op.FDiv else each.arguments


def _apply(code: Builder, formula: Formula, use: _Use, arguments: Sequence[int]) -> int:
    program = code.program
    places = [each for each in arguments if program.space_of(each) is not None]
    vectors = [
        [_scalar(code, part) for part in code.components(each)]
        for each in arguments
        if each not in places
    ]
    if use.which in _OF_WHOLE_VECTORS:
        return code.assemble(use.returned, _ids(formula(*vectors)))
    lanes = (_ids(formula(*operands)) for operands in zip(*vectors, strict=True))
    results, *stored = zip(*lanes, strict=True)
    for place, parts in zip(places, stored, strict=False):
        held = program.type_of(parts[0])
        held = code.editor.type(op.TypeVector, held, len(parts)) if parts[1:] else held
        code.do(op.Store, place, code.assemble(held, parts))
    return code.assemble(use.returned, results)


def _scalar(code: Builder, value: int) -> Scalar:
    is_real = code.program.definition(code.program.type_of(value)).opcode == op.TypeFloat
    return Real(code, value) if is_real else Number(code, value)


def _ids(result: Scalar | Sequence[Scalar]) -> list[int]:
    return [each.id for each in (result if isinstance(result, Sequence) else [result])]
