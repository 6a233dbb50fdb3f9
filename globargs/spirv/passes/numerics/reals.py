"""Floats with Python's operators. The driver may not reorder or fuse what these emit."""

import math
from collections.abc import Callable, Sequence

from globargs.spirv.binary import op, std
from globargs.spirv.binary.enums import Decoration
from globargs.spirv.ir.builder import Builder
from globargs.spirv.ir.numbers import Number, Truth

NO_LIBERTIES = 0
_FRACTION_BITS = {16: 10, 32: 23, 64: 52}


def _operator(opcode: int) -> Callable[["Real", "Real | float"], "Real"]:
    return lambda a, b: a._exactly(opcode, a.type, a.id, a.like(b).id)


def _comparison(opcode: int) -> Callable[["Real", "Real | float"], Truth]:
    return lambda a, b: Truth(a.code, a.code.compare(opcode, a.id, a.like(b).id))


class Real:
    """A scalar. A comparison with NaN is false."""

    def __init__(self, code: Builder, value: int) -> None:
        self.code = code
        self.id = value
        self.type = code.program.type_of(value)
        self.width = code.program.bits(self.type)
        self.fraction = _FRACTION_BITS[self.width]
        self.bias = (1 << self.width - self.fraction - 2) - 1

    __add__ = __radd__ = _operator(op.FAdd)
    __mul__ = __rmul__ = _operator(op.FMul)
    __sub__ = _operator(op.FSub)
    __truediv__ = _operator(op.FDiv)
    __lt__ = _comparison(op.FOrdLessThan)
    __gt__ = _comparison(op.FOrdGreaterThan)
    equals = _comparison(op.FOrdEqual)

    def __rsub__(self, other: float) -> "Real":
        return self.like(other) - self

    def __rtruediv__(self, other: float) -> "Real":
        return self.like(other) / self

    def __neg__(self) -> "Real":
        return self._exactly(op.FNegate, self.type, self.id)

    def __abs__(self) -> "Real":
        return self.call(std.fabs)

    def _exactly(self, opcode: int, type_id: int, *operands: int) -> "Real":
        result = self.code.value(opcode, type_id, *operands)
        self.code.editor.add(op.Decorate, result, Decoration.FAST_MATH, NO_LIBERTIES)
        return Real(self.code, result)

    def like(self, other: "Real | Number | float") -> "Real":
        """A plain number or a signed integer becomes a float of this one's type."""
        if isinstance(other, Real):
            return other
        if isinstance(other, Number):
            return self._exactly(op.ConvertSToF, self.type, other.id)
        return Real(self.code, self.code.program.real(self.type, other))

    def call(self, which: int, *others: "Real | Number | float") -> "Real":
        """An instruction of OpenCL.std, with this as its first operand."""
        rest = (each.id if isinstance(each, Number) else self.like(each).id for each in others)
        return Real(self.code, self.code.standard(which, self.type, self.id, *rest))

    def mad(self, factor: "Real | float", addend: "Real | float") -> "Real":
        """Rounded once on a device that `fuses`."""
        return self.call(std.mad, factor, addend)

    def polynomial(self, coefficients: Sequence[float]) -> "Real":
        total = self.like(coefficients[0])
        for coefficient in coefficients[1:]:
            total = total.mad(self, coefficient)
        return total

    def signed_like(self, other: "Real") -> "Real":
        return self.call(std.copysign, other)

    def scaled(self, power: Number) -> "Real":
        return self.call(std.ldexp, power)

    def at_most(self, limit: float) -> "Real":
        """NaN stays."""
        return self.unless(self > limit, limit)

    def unless(self, condition: Truth, other: "Real | float") -> "Real":
        return Real(self.code, self.code.select(condition.id, self.like(other).id, self.id))

    def resized(self, width: int) -> "Real":
        return self._exactly(op.FConvert, self.code.editor.type(op.TypeFloat, width), self.id)

    def is_nan(self) -> Truth:
        return Truth(self.code, self.code.value(op.IsNan, self.code.boolean, self.id))

    def is_infinite(self) -> Truth:
        return abs(self).equals(math.inf)

    def is_positive_and_finite(self) -> Truth:
        """Tests the bits, as a Radeon is many times faster with integers than with doubles."""
        bits = self.bits()
        return (bits > 0) & (bits < 2 * self.bias + 1 << self.fraction)

    def bits(self) -> Number:
        word = self.code.editor.integer_type(self.width)
        return Number(self.code, self.code.value(op.Bitcast, word, self.id))

    def with_bits(self, bits: Number) -> "Real":
        return Real(self.code, self.code.value(op.Bitcast, self.type, bits.id))

    def exponent(self) -> Number:
        """Of zero and the subnormal numbers, one less than of the least normal one."""
        return ((self.bits() >> self.fraction).resized(32) & 2 * self.bias + 1) - self.bias

    def whole(self) -> Number:
        word = self.code.editor.integer_type(32)
        return Number(self.code, self.code.value(op.ConvertFToS, word, self.id))

    def fuses(self) -> Truth:
        """Whether `mad` rounds once, as on a Radeon and not on llvmpipe.

        The driver works this out as it compiles, so one module suits both at no cost.
        """
        small = 2.0 ** -(self.fraction // 2 + 2)
        return self.like(1 + small).mad(1 - small, -1) < 0


def branch(condition: Truth, then: Callable[[], Real], otherwise: Callable[[], Real]) -> Real:
    code = condition.code
    return Real(code, code.branch(condition.id, lambda: then().id, lambda: otherwise().id))
