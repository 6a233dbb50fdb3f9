"""`printf`, against what C prints. One work-item prints."""

from collections.abc import Iterator
from functools import partial

from globargs.checks import types
from globargs.checks.code import Case, Code, Value
from globargs.checks.types import F32, F64, I8, I16, I32, I64, Type

# The format, each argument's type and number, and what C prints.
_LINES: dict[str, tuple[str, tuple[tuple[Type, float], ...], str]] = {
    "integers": (
        "%d %5u %-4x| %#o %c %hhd %hd %ld %lx %%",
        (
            *((I32, -7), (I32, 8), (I32, 255), (I32, 8), (I32, 65)),
            *((I8, -2), (I16, -300), (I64, -(1 << 40)), (I64, 1 << 63)),
        ),
        "-7     8 ff  | 010 A -2 -300 -1099511627776 8000000000000000 %",
    ),
    "floats": (
        "%f %.2e %g %+08.3f %.17g",
        ((F64, 1.5), (F64, -12345.0), (F32, 0.25), (F32, 2.5), (F64, 0.1)),
        "1.500000 -1.23e+04 0.25 +002.500 0.10000000000000001",
    ),
    "vectors": (
        "%v2hld %.1v4hlf",
        ((I32.times(2), -3), (F32.times(4), 0.5)),
        "-3,-3 0.5,0.5,0.5,0.5",
    ),
    "widths as arguments": (
        "%*d|%.*f",
        ((I32, 4), (I32, 7), (I32, 1), (F64, 2.5)),
        "   7|2.5",
    ),
}


def cases() -> Iterator[Case]:
    for name in _LINES:
        yield Case(f"printf {name}", partial(_line, name))
    yield Case("printf strings", _strings)


def _print(code: Code, form: str, arguments: list[Value], printed: str) -> None:
    code.prints = f"{printed}\n"
    with code.when(code.equals(code.item, 0)):
        code.op("printf", I32, code.text(f"{form}\n"), *arguments)


def _line(name: str, code: Code) -> None:
    form, arguments, printed = _LINES[name]
    _print(code, form, [code.hidden(*argument) for argument in arguments], printed)


def _strings(code: Code) -> None:
    """A literal, the tail of one, and text that the kernel wrote."""
    written = code.private(types.array(I8, 3))
    first = code.op("InBoundsAccessChain", types.pointer("private", I8), written, code.word(0))
    for place, letter in enumerate(b"ok\0"):
        code.do("Store", code.step(first, code.word(place)), code.hidden(I8, letter))
    tail = code.step(code.text("a tail"), code.hidden(I32, 2))
    _print(code, "%s %s %s", [code.text("literal"), tail, first], "literal tail ok")
