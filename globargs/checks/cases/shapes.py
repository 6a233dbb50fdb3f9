"""Making a case for each type."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial

from globargs.checks.code import Case, Code, Setting
from globargs.checks.types import WIDTHS, Type

Writer = Callable[[Code, Type], None]
_PLAIN = Setting()


def title(opcode: str) -> str:
    return opcode if opcode.islower() else f"Op{opcode}"


def scalars(
    opcode: str, types: Iterable[Type], write: Writer, detail: str = "", setting: Setting = _PLAIN
) -> Iterator[Case]:
    for type_ in types:
        name = f"{title(opcode)} {type_.name} {detail}".strip()
        yield Case(name, partial(_with_width, write, type_, (1,)), setting)


def vectors(
    opcode: str,
    types: Iterable[Type],
    write: Writer,
    detail: str = "",
    widths: Sequence[int] = WIDTHS,
    setting: Setting = _PLAIN,
) -> Iterator[Case]:
    """The seed picks one of the widths."""
    for type_ in types:
        name = f"{title(opcode)} {type_.name}xN {detail}".strip()
        yield Case(name, partial(_with_width, write, type_, widths), setting)


def both(opcode: str, types: Sequence[Type], write: Writer, detail: str = "") -> Iterator[Case]:
    yield from scalars(opcode, types, write, detail)
    yield from vectors(opcode, types, write, detail)


def _with_width(write: Writer, element: Type, widths: Sequence[int], code: Code) -> None:
    # The widest take by far the longest to compile, so they are picked least.
    weights = [lanes**-2 for lanes in widths]
    lanes = int(code.random.choice(widths, p=[weight / sum(weights) for weight in weights]))
    write(code, element.times(lanes))
    code.cost *= 1 + lanes // 2
