"""Integers with Python's operators, so that emitted arithmetic reads like arithmetic."""

from collections.abc import Callable

from globargs.spirv.binary import op, std
from globargs.spirv.ir.builder import Builder


def _operator(opcode: int) -> Callable[["Number", "Number | int"], "Number"]:
    return lambda a, b: a.of(a.code.compute(opcode, a.id, a.like(b).id))


def _shift(opcode: int) -> Callable[["Number", "Number | int"], "Number"]:
    """SPIR-V allows a count of another width, but PoCL cannot read that."""

    def shift(a: "Number", b: "Number | int") -> "Number":
        count = a.code.cast(op.UConvert, a.code.program.type_of(a.id), a.like(b).id)
        return a.of(a.code.compute(opcode, a.id, count))

    return shift


def _comparison(signed: int, unsigned: int) -> Callable[["Number", "Number | int"], "Truth"]:
    return lambda a, b: Truth(
        a.code, a.code.compare(signed if a.is_signed else unsigned, a.id, a.like(b).id)
    )


class Number:
    """A scalar integer. It wraps. `is_signed` is for comparing, and not for `//`, `%` or `>>`."""

    def __init__(self, code: Builder, value: int, *, is_signed: bool = True) -> None:
        self.code = code
        self.is_signed = is_signed
        self._id = value

    @property
    def id(self) -> int:
        return self._id

    __add__ = _operator(op.IAdd)
    __sub__ = _operator(op.ISub)
    __mul__ = _operator(op.IMul)
    __floordiv__ = _operator(op.UDiv)
    __mod__ = _operator(op.UMod)
    __and__ = _operator(op.BitwiseAnd)
    __or__ = _operator(op.BitwiseOr)
    __xor__ = _operator(op.BitwiseXor)
    __lshift__ = _shift(op.ShiftLeftLogical)
    __rshift__ = _shift(op.ShiftRightLogical)
    __lt__ = _comparison(op.SLessThan, op.ULessThan)
    __gt__ = _comparison(op.SGreaterThan, op.UGreaterThan)
    __ge__ = _comparison(op.SGreaterThanEqual, op.UGreaterThanEqual)
    equals = _comparison(op.IEqual, op.IEqual)

    def of(self, value: int) -> "Number":
        """Another value, which compares as this one does."""
        return Number(self.code, value, is_signed=self.is_signed)

    def like(self, other: "Number | int") -> "Number":
        """A plain number becomes a constant of this one's type."""
        if isinstance(other, Number):
            return other
        return self.of(self.code.like(self.id, other))

    def __neg__(self) -> "Number":
        return self.like(0) - self

    def __invert__(self) -> "Number":
        return self.of(self.code.compute(op.Not, self.id))

    def at_least(self, other: "Number | int") -> "Number":
        return self._standard(std.s_max if self.is_signed else std.u_max, self.like(other).id)

    def at_most(self, other: "Number | int") -> "Number":
        return self._standard(std.s_min if self.is_signed else std.u_min, self.like(other).id)

    def leading_zeros(self) -> "Number":
        return self._standard(std.clz)

    def trailing_zeros(self) -> "Number":
        return self._standard(std.ctz)

    def resized(self, bits: int, *, is_signed: bool = False) -> "Number":
        opcode = op.SConvert if is_signed else op.UConvert
        wanted = self.code.editor.integer_type(bits)
        return self.of(self.code.cast(opcode, wanted, self.id))

    def _standard(self, which: int, *others: int) -> "Number":
        type_id = self.code.program.type_of(self.id)
        return self.of(self.code.standard(which, type_id, self.id, *others))


class Truth:
    def __init__(self, code: Builder, value: int) -> None:
        self.code = code
        self.id = value

    def __and__(self, other: "Truth") -> "Truth":
        return Truth(self.code, self.code.compute(op.LogicalAnd, self.id, other.id))

    def __or__(self, other: "Truth") -> "Truth":
        return Truth(self.code, self.code.compute(op.LogicalOr, self.id, other.id))

    def __xor__(self, other: "Truth") -> "Truth":
        return Truth(self.code, self.code.compute(op.LogicalNotEqual, self.id, other.id))

    def __invert__(self) -> "Truth":
        return Truth(self.code, self.code.compute(op.LogicalNot, self.id))

    def choose(self, chosen: Number, otherwise: Number | int) -> Number:
        return chosen.of(self.code.select(self.id, chosen.id, chosen.like(otherwise).id))
