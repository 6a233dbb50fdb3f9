"""Writing a whole function on unsigned integers, with Python's operators and `with` blocks."""

from collections.abc import Iterator
from contextlib import contextmanager

from globargs.spirv.binary import op
from globargs.spirv.ir.builder import Builder
from globargs.spirv.ir.program import Program


class Value:
    """An unsigned integer or a condition. An operator emits its instruction there and then."""

    def __init__(self, code: Builder, result: int) -> None:
        self.code = code
        self._result = result

    @property
    def id(self) -> int:
        return self._result

    def _with(self, opcode: int, other: "Operand", *, compares: bool = False) -> "Value":
        code, left = self.code, self.id
        right = code.like(left, other) if isinstance(other, int) else other.id
        return Value(code, (code.compare if compares else code.compute)(opcode, left, right))

    def __add__(self, other: "Operand") -> "Value":
        return self._with(op.IAdd, other)

    def __sub__(self, other: "Operand") -> "Value":
        return self._with(op.ISub, other)

    def __mul__(self, other: "Operand") -> "Value":
        return self._with(op.IMul, other)

    def __floordiv__(self, other: "Operand") -> "Value":
        return self._with(op.UDiv, other)

    def __mod__(self, other: "Operand") -> "Value":
        return self._with(op.UMod, other)

    def __lshift__(self, other: "Operand") -> "Value":
        return self._with(op.ShiftLeftLogical, other)

    def __rshift__(self, other: "Operand") -> "Value":
        return self._with(op.ShiftRightLogical, other)

    def __xor__(self, other: "Operand") -> "Value":
        return self._with(op.LogicalNotEqual if self._is_condition else op.BitwiseXor, other)

    def __and__(self, other: "Operand") -> "Value":
        return self._with(op.LogicalAnd if self._is_condition else op.BitwiseAnd, other)

    def __or__(self, other: "Operand") -> "Value":
        return self._with(op.LogicalOr if self._is_condition else op.BitwiseOr, other)

    def __invert__(self) -> "Value":
        opcode = op.LogicalNot if self._is_condition else op.Not
        return Value(self.code, self.code.compute(opcode, self.id))

    def __lt__(self, other: "Operand") -> "Value":
        return self._with(op.ULessThan, other, compares=True)

    def __ge__(self, other: "Operand") -> "Value":
        return self._with(op.UGreaterThanEqual, other, compares=True)

    def __gt__(self, other: "Operand") -> "Value":
        return self._with(op.UGreaterThan, other, compares=True)

    def equals(self, other: "Operand") -> "Value":
        return self._with(op.IEqual, other, compares=True)

    def choose(self, chosen: "Operand", otherwise: "Operand") -> "Value":
        """For a condition. A plain number has 32 bits."""
        code = self.code
        sides = (
            code.editor.integer(32, s) if isinstance(s, int) else s.id for s in (chosen, otherwise)
        )
        return Value(code, code.select(self.id, *sides))

    def standard(self, number: int, *others: int) -> "Value":
        """An instruction of OpenCL.std, with constants as its further operands."""
        code, own = self.code, self.id
        operands = (code.like(own, other) for other in others)
        return Value(code, code.standard(number, code.program.type_of(own), own, *operands))

    def resized(self, bits: int) -> "Value":
        code = self.code
        return Value(code, code.cast(op.UConvert, code.editor.integer_type(bits), self.id))

    @property
    def _is_condition(self) -> bool:
        return self.code.program.type_of(self._result) == self.code.boolean


Operand = Value | int


class Variable(Value):
    """An integer that is read anew wherever it is used."""

    @property
    def id(self) -> int:
        return self.code.load(self._result)

    def set(self, value: Operand) -> None:
        code = self.code
        bits = code.program.bits(code.program.pointee(code.program.type_of(self._result)))
        stored = code.editor.integer(bits, value) if isinstance(value, int) else value.id
        code.do(op.Store, self._result, stored)


class Script:
    def __init__(self, program: Program, returned: int, *parameters: int) -> None:
        """The types are given as numbers of bits, and 0 is `void`."""
        editor = program.editor
        result = editor.integer_type(returned) if returned else editor.type(op.TypeVoid)
        self.code = Builder.new_function(program, result, *map(editor.integer_type, parameters))
        self.parameters = [Value(self.code, each.id) for each in self.code.function.parameters]
        self._loop_ends: list[int] = []

    def number(self, number: int, bits: int = 32) -> Value:
        return Value(self.code, self.code.editor.integer(bits, number))

    def variable(self, first: Operand) -> Variable:
        code = self.code
        value = self.number(first).id if isinstance(first, int) else first.id
        place = code.variable(code.program.type_of(value))
        code.do(op.Store, place, value)
        return Variable(code, place)

    def call(self, function: int, *arguments: Value) -> Value:
        returned = self.code.program.function(function).head.type
        passed = [argument.id for argument in arguments]
        return Value(self.code, self.code.value(op.FunctionCall, returned, function, *passed))

    @contextmanager
    def when(self, condition: Value) -> Iterator[None]:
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

    def stop_if(self, condition: Value) -> None:
        onward = self.code.editor.new_id()
        self.code.do(op.BranchConditional, condition.id, self._loop_ends[-1], onward)
        self.code.start(onward)

    @contextmanager
    def each(self, first: Value, end: Value) -> Iterator[Value]:
        number = self.variable(first)
        with self.loop():
            self.stop_if(number >= end)
            yield number
            number.set(number + 1)

    def finish(self, result: Value | None = None) -> int:
        """Gives the function's id."""
        self.code.leave(result.id if result else 0)
        return self.code.function.id
