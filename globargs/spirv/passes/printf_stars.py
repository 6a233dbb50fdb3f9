"""Mesa's `printf` has no `*` for a width or a precision: the host formats with a fixed text.

A constant goes into that text. For any other number there is a call for each value that it can
have, so that a line with one such star stays in one piece. printf_strings does it for `%s`.
"""

import re
from collections.abc import Sequence

from globargs.model import printf
from globargs.model.target import Obstacle, Target, Unrepairable
from globargs.spirv.analysis import literals
from globargs.spirv.analysis.scan import Scanner
from globargs.spirv.analysis.symbols import Symbols
from globargs.spirv.binary import std
from globargs.spirv.binary.named import Operands
from globargs.spirv.ir.builder import Builder, replace_each
from globargs.spirv.ir.code import Instruction
from globargs.spirv.ir.numbers import Number
from globargs.spirv.ir.program import Program
from globargs.support.names import show

SUMMARY = "writes the numbers for a `*` into printf's format"

_MOST = 40
_TOO_LARGE = b"[globargs: a computed width or precision is above %d]" % _MOST
_STAR = re.compile(rb"\.?\*")


def run(program: Program, target: Target) -> bool:
    index, symbols = program.index, Symbols(program.index)
    live = symbols.reached(symbols.entry_points)
    calls = {at for at in literals.calls(index) if symbols.body_at(at).id in live}
    formats = {
        each.at: each.text[:-1]
        for each in (Scanner(symbols).literals.operands if calls else ())
        if each.at in calls and each.position == index.place(Operands.arguments, each.at)
        if any(b"*" in found[1] for found, _ in printf.conversions(each.text))
    }
    texts = {result: formats[at] for result, at in index.by_id(formats).items()}

    def is_wanted(call: Instruction) -> bool:
        return call.id in texts and any(
            found[2] != b"s" or program.number(star) is not None
            for found, place in printf.conversions(texts[call.id])
            for star in _stars(call, found, place)
        )

    def build(code: Builder, call: Instruction) -> int:
        return _Printer(code, call).print(texts[call.id])

    return replace_each(program, program.functions_at(formats), is_wanted, build)


def _stars(call: Instruction, conversion: re.Match[bytes], place: int) -> Sequence[int]:
    return call.arguments[place - conversion[1].count(b"*") : place]


def _spelt(star: bytes, number: int) -> bytes:
    """A negative width pads on the right, and a negative precision counts as none."""
    if star == b"*":
        return b"%d" % number if number else b""
    return b".%d" % number if number >= 0 else b""


class _Printer:
    """Gathers a format and its arguments, until it would get a second computed star."""

    def __init__(self, code: Builder, call: Instruction) -> None:
        self._code = code
        self._call = call
        self._parts: list[bytes] = []
        self._arguments: list[int] = []
        self._computed: tuple[int, int] | None = None
        """Which of the parts is that star, and its value."""

    def print(self, text: bytes) -> int:
        program, call, done = self._code.program, self._call, 0
        for found, place in printf.conversions(text):
            if place >= len(call.arguments):
                raise self._unrepairable("too few arguments", "give each `*` and each `%` its own")
            self._parts.append(text[done : found.start()])
            stars = _stars(call, found, place)
            unknown = [star for star in stars if program.number(star) is None]
            if len(unknown) > 1 and found[2] != b"s":
                raise self._unrepairable("both numbers of a `%*.*` computed", "make one a constant")
            if unknown and self._computed:
                self._flush()
            done = found.start()
            for star, value in zip(_STAR.finditer(text, *found.span()), stars, strict=True):
                self._parts.append(text[done : star.start()])
                self._add_star(star[0], value, is_for_string=found[2] == b"s")
                done = star.end()
            self._parts.append(text[done : found.end()])
            self._arguments.append(call.arguments[place])
            done = found.end()
        self._parts.append(text[done:])
        return self._flush()

    def _add_star(self, star: bytes, value: int, *, is_for_string: bool) -> None:
        number = self._code.program.number(value)
        if number is not None:
            star = _spelt(star, (number + (1 << 31)) % (1 << 32) - (1 << 31))
        elif is_for_string:
            self._arguments.append(value)
        else:
            self._computed = len(self._parts), value
        self._parts.append(star)

    def _flush(self) -> int:
        result = self._by_value(*self._computed) if self._computed else self._printf(self._parts)
        self._parts, self._arguments, self._computed = [], [], None
        return result

    def _by_value(self, place: int, value: int) -> int:
        code, star = self._code, self._parts[place]
        number = Number(code, value).resized(32)
        least = -_MOST if star == b"*" else -1

        def among(first: int, last: int) -> int:
            if first == last:
                spelt = _spelt(star, first)
                return self._printf([*self._parts[:place], spelt, *self._parts[place + 1 :]])
            middle = (first + last) // 2
            is_above = (number > middle).id
            return code.branch(
                is_above, lambda: among(middle + 1, last), lambda: among(first, middle)
            )

        size = number.at_least(-number) if star == b"*" else number
        code.when((size > _MOST).id, lambda: self._say(_TOO_LARGE))
        return among(least, _MOST)

    def _printf(self, parts: Sequence[bytes]) -> int:
        return self._say(b"".join(parts), *self._arguments)

    def _say(self, text: bytes, *arguments: int) -> int:
        return self._code.standard(std.printf, self._call.type, self._code.text(text), *arguments)

    def _unrepairable(self, what: str, remedy: str) -> Unrepairable:
        name = self._code.program.outline.name(self._code.function.id)
        cause = f"{show(name)} calls printf with {what}, which rusticl does not support"
        return Unrepairable(Obstacle(name, cause, remedy))
