"""SPIR-V's types, each with its declaration and with the way in which the host holds it."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
"""A row for each work-item, and a column for each lane of a vector."""

SPACES = {
    "global": "CrossWorkgroup",
    "local": "Workgroup",
    "private": "Function",
    "constant": "UniformConstant",
    "generic": "Generic",
    "input": "Input",
}
WIDTHS = (2, 3, 4, 8, 16)


class Type(NamedTuple):
    name: str
    lines: tuple[str, ...]
    """Its declaration, after those of its parts."""
    kind: str = ""
    """numpy's letter, for a number, a bool or a vector of them."""
    bits: int = 0
    lanes: int = 1

    def __str__(self) -> str:
        return f"%{self.name}"

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype(f"{self.kind}{self.bits // 8}")

    @property
    def size(self) -> int:
        """A vector of three takes the room of four."""
        return self.bits // 8 * (4 if self.lanes == 3 else self.lanes)

    @property
    def element(self) -> "Type":
        return _scalar(self.kind, self.bits)

    def times(self, lanes: int) -> "Type":
        element = self.element
        if lanes == 1:
            return element
        vector = declared(f"{element.name}x{lanes}", f"OpTypeVector {element} {lanes}", element)
        return vector._replace(kind=self.kind, bits=self.bits, lanes=lanes)


def declared(name: str, definition: str, *parts: Type) -> Type:
    before = (line for part in parts for line in part.lines)
    return Type(name, (*before, f"%{name} = {definition}"))


def _scalar(kind: str, bits: int) -> Type:
    name, definition = {
        "u": (f"i{bits}", f"OpTypeInt {bits} 0"),
        "f": (f"f{bits}", f"OpTypeFloat {bits}"),
        "b": ("bool", "OpTypeBool"),
    }[kind]
    return declared(name, definition)._replace(kind=kind, bits=bits)


def integer(bits: int, lanes: int = 1) -> Type:
    return _scalar("u", bits).times(lanes)


VOID = declared("void", "OpTypeVoid")
BOOL = _scalar("b", 8)
I8, I16, I32, I64 = INTEGERS = tuple(map(integer, (8, 16, 32, 64)))
F16, F32, F64 = FLOATS = tuple(_scalar("f", bits) for bits in (16, 32, 64))
NUMBERS = (*INTEGERS, *FLOATS)


def pointer(space: str, to: Type) -> Type:
    return declared(f"{space}_{to.name}", f"OpTypePointer {SPACES[space]} {to}", to)


def array(element: Type, length: int) -> Type:
    count = declared(f"i32_{length}", f"OpConstant {I32} {length}", I32)
    return declared(f"{element.name}_by_{length}", f"OpTypeArray {element} {count}", element, count)


def struct(*members: Type) -> Type:
    name = "_".join(("struct", *(member.name for member in members), "end"))
    return declared(name, " ".join(("OpTypeStruct", *map(str, members))), *members)


def function(returned: Type, *parameters: Type) -> Type:
    parts = (returned, *parameters)
    name = "_".join(("function", *(part.name for part in parts), "end"))
    return declared(name, " ".join(("OpTypeFunction", *map(str, parts))), *parts)


def signed(values: Array) -> Array:
    return values.view(f"i{values.itemsize}")
