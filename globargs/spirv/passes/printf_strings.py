"""Mesa's `%s` prints only a whole constant string, so any other is printed letter by letter."""

import re
from collections.abc import Callable, Iterator

from globargs.model import printf
from globargs.model.target import Obstacle, Target, Unrepairable
from globargs.spirv.analysis import literals
from globargs.spirv.analysis.scan import Scanner
from globargs.spirv.analysis.symbols import Symbols
from globargs.spirv.binary import op, std
from globargs.spirv.binary.enums import Space
from globargs.spirv.binary.named import Operands
from globargs.spirv.ir.builder import Builder
from globargs.spirv.ir.code import Instruction
from globargs.spirv.ir.numbers import Number
from globargs.spirv.ir.program import Program
from globargs.support.names import show

SUMMARY = "prints strings that are not literals a character at a time"

_FLAGS = re.compile(rb"([-+ #0]*)(\*|\d*)(?:\.(\*|\d*))?")


def run(program: Program, target: Target) -> bool:
    index, symbols = program.index, Symbols(program.index)
    live = symbols.reached(symbols.entry_points)
    calls = [at for at in literals.calls(index) if symbols.body_at(at).id in live]
    if not calls:
        return False
    texts = {each.position: each for each in Scanner(symbols).literals.operands}

    def is_whole_constant(position: int) -> bool:
        if position not in texts or texts[position].offset:
            return False
        return symbols.variables[texts[position].variable].space == Space.CONSTANT

    formats = {}
    for at in calls:
        start = index.place(Operands.arguments, at)
        if start not in texts:
            raise _unrepairable(program, symbols.body_at(at).id, "a format that is not a literal")
        conversions = printf.conversions(texts[start].text)
        strings = {
            start + place: found[1]
            for found, place in conversions
            if found[2] == b"s" and start + place < index.end(at)
        }
        has_star = any(b"*" in flags for flags in strings.values())
        if has_star or not all(map(is_whole_constant, [start, *strings])):
            formats[index.view(at).id] = at, texts[start].text[:-1]
    for function in program.functions_at(at for at, _ in formats.values()):
        code = Builder(program, function)
        for call in code.visit(lambda each: each.id in formats):
            code.define(call, _Printer(code, call).print(formats[call.id][1]))
    return bool(formats)


def _unrepairable(program: Program, function: int, what: str) -> Unrepairable:
    name = program.outline.name(function)
    cause = f"{show(name)} calls printf with {what}, which rusticl does not support"
    return Unrepairable(Obstacle(name, cause, "write the whole format in the call"))


class _Printer:
    def __init__(self, code: Builder, call: Instruction) -> None:
        self._code = code
        self._call = call
        self._arguments = call.arguments

    def print(self, text: bytes) -> int:
        done, used = 0, 1
        for found, place in printf.conversions(text):
            if found[2] == b"s" and place < len(self._arguments):
                if not (flags := _FLAGS.fullmatch(found[1])):
                    raise _unrepairable(self._code.program, self._code.function.id, "a bad `%s`")
                first = place - found[1].count(b"*")
                if found.start() > done:
                    self._printf(text[done : found.start()], *self._arguments[used:first])
                stars = iter(self._arguments[first:place])
                width = self._number(flags[2], stars)
                most = self._number(b"-1" if flags[3] is None else flags[3], stars)
                if b"-" in flags[1]:
                    width = width.at_most(-width)
                self._string(self._arguments[place], width, most.id, is_padded=bool(flags[2]))
                done, used = found.end(), place + 1
        if done < len(text):
            return self._printf(text[done:], *self._arguments[used:])
        return self._code.program.null(self._call.type)

    def _printf(self, text: bytes, *arguments: int) -> int:
        return self._code.standard(std.printf, self._call.type, self._code.text(text), *arguments)

    def _number(self, spelt: bytes, stars: Iterator[int]) -> Number:
        value = next(stars) if spelt == b"*" else self._code.editor.integer(32, int(spelt or 0))
        return Number(self._code, value).resized(32)

    def _string(self, string: int, width: Number, most: int, *, is_padded: bool) -> None:
        """A negative width pads on the right. A negative `most` is a large one."""
        code, editor, program = self._code, self._code.editor, self._code.program
        space = program.space_of(string)
        if space is None:
            raise _unrepairable(program, code.function.id, "`%s` for what is not a pointer")
        byte_pointer = editor.pointer_type(space, editor.integer_type(8))
        start = code.cast(op.Bitcast, byte_pointer, string)

        def letter(place: int) -> Number:
            pointer = code.value(op.InBoundsPtrAccessChain, byte_pointer, start, place)
            return Number(code, code.load(pointer))

        def has_more(place: int) -> int:
            return code.branch(
                code.compare(op.ULessThan, place, most),
                lambda: (~letter(place).equals(0)).id,
                lambda: program.constant(op.ConstantFalse, code.boolean),
            )

        def up_to(end: Number) -> Callable[[int], int]:
            return lambda place: (Number(code, place) < end).id

        zero = editor.integer(32, 0)
        length = Number(code, code.count(zero, has_more, lambda _: 0))
        if is_padded:
            code.count(length.id, up_to(width), lambda _: self._printf(b" "))
        code.count(zero, up_to(length), lambda n: self._printf(b"%c", letter(n).resized(32).id))
        if is_padded:
            code.count(length.id, up_to(-width), lambda _: self._printf(b" "))
