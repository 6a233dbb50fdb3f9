"""Finding the constants in an instruction that name certain globals."""

import re
from collections.abc import Container, Iterator

from globargs.llvm import constants
from globargs.llvm.constants import BINARY, OPERATIONS, Value
from globargs.llvm.lexer import NAME, Cursor, Unsupported
from globargs.llvm.types import Types

_STRUCTURE = re.compile(rf'"[^"]*"|\(\d+\)|\[\d+ x \w+\]|@{NAME}|[][(){{}}<>]')
_STRING = re.compile(r'"[^"]*"')
_OPCODE = re.compile(rf" *(?:%{NAME} = )?(\w+)")
_OPENERS = frozenset("([{<")
_CLOSERS = frozenset(")]}>")


def spans(line: str, wanted: Container[str]) -> Iterator[tuple[int, int]]:
    """Where each whole operand that names a wanted symbol is, without its type."""
    depth = start = 0
    found = False
    for match in _STRUCTURE.finditer(line):
        token = match[0]
        if token in _OPENERS:
            if depth:
                depth += 1
            elif _opens_constant(line, match.start()):
                depth, start, found = 1, match.start(), False
        elif token in _CLOSERS:
            if depth:
                depth -= 1
                if found and not depth:
                    yield _operation_start(line, start) if token == ")" else start, match.end()
        elif token in wanted:
            found = True
            if not depth:
                yield match.span()


def _opens_constant(line: str, at: int) -> bool:
    """False for the brackets of a call's arguments, a phi's pairs and a metadata tuple."""
    if line[at] == "[":
        return line[at + 1 : at + 2] != " "
    return line[at - 1] == " " if line[at] == "(" else line[at - 1] != "!"


def _operation_start(line: str, parenthesis: int) -> int:
    end = parenthesis - 1
    while end > 0:
        start = line.rfind(" ", 0, end) + 1
        if line[start:end] in OPERATIONS:
            return start
        end = start - 1
    raise Unsupported("an unfamiliar constant expression")


def parse_aggregate(types: Types, line: str, start: int, end: int) -> Value:
    """An aggregate does not say what its type is, so that is taken from the rest of the line."""
    return constants.parse(types, Cursor(f"{_type_before(types, line, start)} {line[start:end]}"))


def _type_before(types: Types, line: str, start: int) -> str:
    opcode = _OPCODE.match(line)
    if opcode and (opcode[1] == "phi" or opcode[1] in BINARY):
        cursor = Cursor(line, opcode.end())
        while not types.starts(cursor.token):
            cursor.take()
        return types.text_at(line, cursor.start)
    masked = _STRING.sub(lambda string: "_" * len(string[0]), line[:start])
    last = re.search(r"([]}>]|%[-\w$.]+)(?: \w+(?:\(\w+\))?)* $", masked)
    if not last:
        raise Unsupported("an aggregate of unknown type")
    first = last.start()
    nesting = int(masked[first] in _CLOSERS)
    while nesting and first:
        first -= 1
        nesting += (masked[first] in _CLOSERS) - (masked[first] in _OPENERS)
    return line[first : last.end(1)]
