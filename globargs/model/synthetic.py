"""A tiny language for the helper kernels that globargs adds. Each format has an emitter for it.

Every value is a 64-bit unsigned integer, addresses too. A kernel runs as one work-item.
"""

from typing import Literal, NamedTuple


class Argument(NamedTuple):
    """The value of an integer parameter, or the address in a pointer parameter."""

    position: int


class AddressOf(NamedTuple):
    """The address of a variable that the module defines."""

    name: str


class Counter(NamedTuple):
    """How many times the enclosing loop has run."""


class Binary(NamedTuple):
    operator: Literal["add", "mul", "and"]
    left: "Value"
    right: "Value"


class Load(NamedTuple):
    """`width` bytes of global memory, aligned to `width` and zero-extended."""

    address: "Value"
    width: Literal[1, 8]


class Element(NamedTuple):
    """One of at most `tables.MAX_ELEMENTS` numbers, which become a constant-space array."""

    numbers: tuple[int, ...]
    position: "Value"


Value = int | Argument | AddressOf | Counter | Binary | Load | Element


class Store(NamedTuple):
    """Writes the low `width` bytes of `value` to global memory, aligned to `width`."""

    address: Value
    value: Value
    width: int


class Loop(NamedTuple):
    times: Value
    body: tuple[Store, ...]


class Call(NamedTuple):
    """Calls a kernel that has no parameters yet. Only in LLVM, before globals are converted."""

    name: str


Statement = Store | Loop | Call


class Kernel(NamedTuple):
    name: str
    parameters: tuple[Literal["pointer", "integer"], ...]
    """Global-space pointers and 64-bit integers."""
    body: tuple[Statement, ...]


def add(left: Value, right: Value) -> Value:
    return left if right == 0 else Binary("add", left, right)
