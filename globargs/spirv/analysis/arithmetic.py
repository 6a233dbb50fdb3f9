"""Integer instructions on numbers, and on addresses that are not known yet."""

import operator
from collections.abc import Callable
from typing import NamedTuple

from globargs.spirv.analysis.types import Unsupported
from globargs.spirv.binary import groups, op


class Address(NamedTuple):
    """`addend` bytes past the start of the variable whose id is `target`."""

    target: int
    addend: int


Scalar = int | Address
"""An int holds the bits of a number, a bool or a pointer, and is never negative."""


def signed(value: int, bits: int) -> int:
    value &= (1 << bits) - 1
    return value - (1 << bits) if bits and value >> (bits - 1) else value


def _quotient(left: int, right: int) -> int:
    return abs(left) // abs(right) * (1 if (left < 0) == (right < 0) else -1)


_UNSIGNED: dict[int, Callable[..., int]] = {
    op.SNegate: operator.neg,
    op.Not: operator.invert,
    op.LogicalNot: operator.not_,
    op.IAdd: operator.add,
    op.ISub: operator.sub,
    op.IMul: operator.mul,
    op.UDiv: operator.floordiv,
    op.UMod: operator.mod,
    op.ShiftLeftLogical: operator.lshift,
    op.ShiftRightLogical: operator.rshift,
    op.BitwiseOr: operator.or_,
    op.BitwiseXor: operator.xor,
    op.BitwiseAnd: operator.and_,
    op.LogicalOr: operator.or_,
    op.LogicalAnd: operator.and_,
    op.LogicalEqual: operator.eq,
    op.LogicalNotEqual: operator.ne,
    op.IEqual: operator.eq,
    op.INotEqual: operator.ne,
    op.UGreaterThan: operator.gt,
    op.UGreaterThanEqual: operator.ge,
    op.ULessThan: operator.lt,
    op.ULessThanEqual: operator.le,
}
_SIGNED: dict[int, Callable[..., int]] = {
    op.SConvert: operator.pos,
    op.SDiv: _quotient,
    op.SRem: lambda left, right: left - right * _quotient(left, right),
    op.SMod: operator.mod,
    op.ShiftRightArithmetic: operator.rshift,
    op.SGreaterThan: operator.gt,
    op.SGreaterThanEqual: operator.ge,
    op.SLessThan: operator.lt,
    op.SLessThanEqual: operator.le,
}
_SHIFTS = (op.ShiftLeftLogical, op.ShiftRightLogical, op.ShiftRightArithmetic)
_RESIZES = (op.UConvert, op.ConvertPtrToU, op.ConvertUToPtr, *groups.POINTER_CASTS)


def compute(
    opcode: int, values: list[Scalar], operand_bits: int, bits: int, pointer_bits: int
) -> Scalar:
    """The result, `bits` wide, of an instruction whose first operand is `operand_bits` wide."""
    numbers = [value for value in values if isinstance(value, int)]
    if len(numbers) < len(values):
        return _compute_address(opcode, values, bits, pointer_bits)
    if opcode in _RESIZES:
        return numbers[0] & (1 << bits) - 1
    function = _UNSIGNED.get(opcode) or _SIGNED.get(opcode)
    if function is None:
        raise Unsupported(f"a constant expression with opcode {opcode}")
    if opcode in _SHIFTS and numbers[-1] >= bits:
        raise Unsupported("a shift with an undefined result")
    if opcode in _SIGNED:
        numbers = [signed(number, operand_bits) for number in numbers]
    try:
        return function(*numbers) & (1 << bits) - 1
    except (ZeroDivisionError, TypeError):
        raise Unsupported("a constant expression with an undefined result") from None


def _compute_address(opcode: int, values: list[Scalar], bits: int, pointer_bits: int) -> Scalar:
    if bits != pointer_bits:
        raise Unsupported("an address in an integer of another width")
    match values:
        case [Address() as address] if opcode in _RESIZES:
            return address
        case [Address(target, addend), int(step)] | [int(step), Address(target, addend)] if (
            opcode == op.IAdd
        ):
            return Address(target, signed(addend + step, bits))
        case [Address(target, addend), int(step)] if opcode == op.ISub:
            return Address(target, signed(addend - step, bits))
        case [Address(one, left), Address(other, right)] if opcode == op.ISub and one == other:
            return (left - right) & (1 << bits) - 1
    raise Unsupported("arithmetic on an address, other than adding an offset")
