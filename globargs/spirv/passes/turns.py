"""Makes the parts of a block wait for each other on llvmpipe, wherever each of them is.

llvmpipe runs a block as parts of one vector each. They take turns, and any barrier just ends a
turn. So a part can wait for a condition, in a loop around a barrier. Each says at which *stop* it
waits. Once none is running, those at the lowest stop go on together.
"""

from functools import cached_property

from globargs.spirv.binary import op
from globargs.spirv.binary.editor import string
from globargs.spirv.binary.enums import BuiltIn
from globargs.spirv.ir.builder import Builder
from globargs.spirv.ir.code import Function
from globargs.spirv.ir.numbers import Number
from globargs.spirv.ir.program import Program
from globargs.spirv.passes.exchange import MOST_SUBGROUPS, Exchange, barrier

_RUNNING = 0
_EXIT = 1 << 30
BLOCK_BARRIER = _EXIT - 1
"""All other stops lie between `_RUNNING` and this one."""
_NAME = "__globargs_wait"


def has_turns(program: Program, kernel: int) -> bool:
    return any(program.index.symbol(each) == _NAME for each in program.outline.callees[kernel])


class Turns:
    def __init__(self, program: Program) -> None:
        self._program = program
        self._word = program.editor.integer_type(32)
        self._void = program.editor.type(op.TypeVoid)
        self._stops = Exchange(program, 32, MOST_SUBGROUPS)
        self._running = Exchange(program, 32, 1)
        self._zero = program.editor.integer(32, 0)

    def wait(self, code: Builder, stop: int) -> None:
        code.value(op.FunctionCall, self._void, self._waiting, code.editor.integer(32, stop))

    def enclose(self, kernel: Function) -> None:
        """No part ends before all do, or llvmpipe would drop the rest of the block."""
        code, end = Builder(self._program, kernel), self._program.editor.new_id()
        first = kernel.blocks[0].opening()
        for each in code.visit(lambda each: each is first or each.opcode == op.Return):
            if each is first:
                self._running.write(code, self._zero, self._parts(code))
                barrier(code)
            if each.opcode == op.Return:
                code.do(op.Branch, end)
            else:
                code.keep(each)
        code.start(end)
        self.wait(code, _EXIT)
        code.leave()

    def _parts(self, code: Builder) -> int:
        return code.load(self._program.built_in(BuiltIn.NUM_SUBGROUPS))

    def _stop_of(self, code: Builder, part: int) -> Number:
        return Number(code, self._stops.read(code, part, self._word))

    @cached_property
    def _waiting(self) -> int:
        """Only one part runs at a time, and its lanes all do the same, so nothing is atomic."""
        code = Builder.new_function(self._program, self._void, self._word)
        code.editor.add(op.Name, code.function.id, *string(_NAME))
        own = code.load(self._program.built_in(BuiltIn.SUBGROUP_ID))
        self._stops.write(code, own, code.function.parameters[0].id)
        others = Number(code, self._running.read(code, self._zero, self._word)) - 1
        running = code.branch(others.equals(0).id, lambda: self._release(code), lambda: others.id)
        self._running.write(code, self._zero, running)

        def pass_turn() -> tuple[int]:
            barrier(code)
            return ((self._stop_of(code, own) > _RUNNING).id,)

        code.repeat_with([], pass_turn)
        code.leave()
        return code.function.id

    def _release(self, code: Builder) -> int:
        """Gives the number of parts that now run."""

        def lower(part: int, so_far: int) -> int:
            return self._stop_of(code, part).at_most(Number(code, so_far)).id

        parts = self._parts(code)
        lowest = Number(code, code.fold(code.editor.integer(32, _EXIT), self._zero, parts, lower))

        def release(part: int, count: int) -> int:
            stop = self._stop_of(code, part)
            goes = stop.equals(lowest)
            self._stops.write(code, part, (~goes).choose(stop, _RUNNING).id)
            return (goes.choose(stop.like(1), 0) + Number(code, count)).id

        return code.fold(self._zero, self._zero, parts, release)
