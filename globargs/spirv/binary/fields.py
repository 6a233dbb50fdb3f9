"""How an operand is found by its name. named.py has the names."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, Generic, TypeVar, overload

from globargs.spirv.binary.operands import result_offset

Value = TypeVar("Value")


class Field(Generic[Value]):
    """One name, in each instruction that has an operand of that name."""

    def __init__(self, positions: dict[int, int]) -> None:
        self.positions = positions
        """By opcode, where it is among the operands that follow the result."""

    @cached_property
    def offsets(self) -> dict[int, int]:
        """By opcode, where it is among the words."""
        return {opcode: 1 + result_offset(opcode) + p for opcode, p in self.positions.items()}

    @overload
    def __get__(self, each: None, _: object) -> "Field[Value]": ...
    @overload
    def __get__(self, each: "Holder", _: object) -> Value: ...
    def __get__(self, each: "Holder | None", _: object) -> Any:
        return self if each is None else each.operands[self.positions[each.opcode]]

    def __set__(self, each: Any, value: Value) -> None:
        each.operands[self.positions[each.opcode]] = value


class OrZero(Field[int]):
    """An optional operand."""

    def __get__(self, each: "Holder | None", _: object) -> Any:
        if each is None:
            return self
        position = self.positions[each.opcode]
        return each.operands[position] if position < len(each.operands) else 0


class Rest(Field[Sequence[int]]):
    """Any number of operands, up to the last."""

    def __get__(self, each: "Holder | None", _: object) -> Any:
        return self if each is None else each.operands[self.positions[each.opcode] :]

    def __set__(self, each: Any, value: Sequence[int]) -> None:
        each.operands[self.positions[each.opcode] :] = value


class Holder:
    __slots__ = ()
    opcode: int
    type: int
    operands: Sequence[int]

    def position(self, field: Field[Any]) -> int:
        return field.positions[self.opcode]

    def after(self, field: Field[int]) -> Sequence[int]:
        return self.operands[field.positions[self.opcode] + 1 :]
