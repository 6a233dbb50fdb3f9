"""Integers with Python's operators, so that emitted arithmetic reads like arithmetic."""

from collections.abc import Callable

from globargs.spirv.binary import op, std
from globargs.spirv.ir.builder import Builder


def _operator(opcode: int) -> Callable[["Number", "Number | int"], "Number"]:
    return lambda a, b: Number(a.code, a.code.compute(opcode, a.id, a.like(b).id))


def _comparison(opcode: int) -> Callable[["Number", "Number | int"], "Truth"]:
    return lambda a, b: Truth(a.code, a.code.compare(opcode, a.id, a.like(b).id))


class Number:
    """A scalar integer. It wraps, compares as signed, and is unsigned for `//` and `>>`."""

    def __init__(self, code: Builder, value: int) -> None:
        self.code = code
        self.id = value

    __add__ = _operator(op.IAdd)
    __sub__ = _operator(op.ISub)
    __mul__ = _operator(op.IMul)
    __floordiv__ = _operator(op.UDiv)
    __and__ = _operator(op.BitwiseAnd)
    __or__ = _operator(op.BitwiseOr)
    __xor__ = _operator(op.BitwiseXor)
    __lshift__ = _operator(op.ShiftLeftLogical)
    __rshift__ = _operator(op.ShiftRightLogical)
    __lt__ = _comparison(op.SLessThan)
    __gt__ = _comparison(op.SGreaterThan)
    __ge__ = _comparison(op.SGreaterThanEqual)
    equals = _comparison(op.IEqual)

    def like(self, other: "Number | int") -> "Number":
        """A plain number becomes a constant of this one's type."""
        if isinstance(other, Number):
            return other
        return Number(self.code, self.code.like(self.id, other))

    def __neg__(self) -> "Number":
        return self.like(0) - self

    def at_least(self, other: "Number | int") -> "Number":
        return self._standard(std.s_max, self.like(other).id)

    def at_most(self, other: "Number | int") -> "Number":
        return self._standard(std.s_min, self.like(other).id)

    def leading_zeros(self) -> "Number":
        return self._standard(std.clz)

    def resized(self, bits: int, *, is_signed: bool = False) -> "Number":
        opcode = op.SConvert if is_signed else op.UConvert
        wanted = self.code.editor.integer_type(bits)
        return Number(self.code, self.code.cast(opcode, wanted, self.id))

    def _standard(self, which: int, *others: int) -> "Number":
        type_id = self.code.program.type_of(self.id)
        return Number(self.code, self.code.standard(which, type_id, self.id, *others))


class Truth:
    def __init__(self, code: Builder, value: int) -> None:
        self.code = code
        self.id = value

    def __and__(self, other: "Truth") -> "Truth":
        return Truth(self.code, self.code.compute(op.LogicalAnd, self.id, other.id))

    def __or__(self, other: "Truth") -> "Truth":
        return Truth(self.code, self.code.compute(op.LogicalOr, self.id, other.id))

    def __invert__(self) -> "Truth":
        return Truth(self.code, self.code.compute(op.LogicalNot, self.id))

    def choose(self, chosen: Number, otherwise: Number | int) -> Number:
        return Number(self.code, self.code.select(self.id, chosen.id, chosen.like(otherwise).id))
