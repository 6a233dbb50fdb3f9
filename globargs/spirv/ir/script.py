"""Writing a whole function on unsigned integers, with variables and `with` blocks."""

from collections.abc import Iterator
from contextlib import contextmanager

from globargs.spirv.binary import op
from globargs.spirv.ir.builder import Builder
from globargs.spirv.ir.numbers import Number, Truth
from globargs.spirv.ir.program import Program

Operand = Number | int


class Variable(Number):
    """It is read anew wherever it is used."""

    @property
    def id(self) -> int:
        return self.code.load(self._id)

    def set(self, value: Operand) -> None:
        self.code.do(op.Store, self._id, self.like(value).id)


class Script:
    def __init__(self, program: Program, returned: int, *parameters: int) -> None:
        """The types are given as numbers of bits, and 0 is `void`."""
        editor = program.editor
        result = editor.integer_type(returned) if returned else editor.type(op.TypeVoid)
        self.code = Builder.new_function(program, result, *map(editor.integer_type, parameters))
        self.parameters = [self.unsigned(each.id) for each in self.code.function.parameters]
        self._loop_ends: list[int] = []

    def unsigned(self, value: int) -> Number:
        return Number(self.code, value, is_signed=False)

    def number(self, number: int, bits: int = 32) -> Number:
        return self.unsigned(self.code.editor.integer(bits, number))

    def variable(self, first: Operand) -> Variable:
        code = self.code
        value = self.number(first).id if isinstance(first, int) else first.id
        place = code.variable(code.program.type_of(value))
        code.do(op.Store, place, value)
        return Variable(code, place, is_signed=False)

    @contextmanager
    def when(self, condition: Truth) -> Iterator[None]:
        inside, after = self.code.editor.new_ids(2)
        self.code.do(op.BranchConditional, condition.id, inside, after)
        self.code.start(inside)
        yield
        self.code.do(op.Branch, after)
        self.code.start(after)

    @contextmanager
    def loop(self) -> Iterator[None]:
        """It runs until a `stop_if`."""
        top, after = self.code.editor.new_ids(2)
        self.code.do(op.Branch, top)
        self.code.start(top)
        self._loop_ends.append(after)
        yield
        self.code.do(op.Branch, top)
        self.code.start(self._loop_ends.pop())

    def stop_if(self, condition: Truth) -> None:
        onward = self.code.editor.new_id()
        self.code.do(op.BranchConditional, condition.id, self._loop_ends[-1], onward)
        self.code.start(onward)

    @contextmanager
    def each(self, first: Number, end: Number) -> Iterator[Number]:
        number = self.variable(first)
        with self.loop():
            self.stop_if(number >= end)
            yield number
            number.set(number + 1)

    def finish(self, result: Number | None = None) -> int:
        """Gives the function's id."""
        self.code.leave(result.id if result else 0)
        return self.code.function.id
