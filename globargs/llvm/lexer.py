"""The tokens of IR as LLVM prints it.

All text has been through LLVM's printer first, so spacing is fixed, an instruction is one line
(a `switch` aside), and a string holds neither a quote nor a newline.
"""

import codecs
import re
from collections.abc import Mapping
from typing import TypeVar

from globargs.model import tables
from globargs.support import nesting
from globargs.support.nesting import Nested

NAME = r'(?:[-\w$.]+|"[^"]*")'
SYMBOL = re.compile(rf'"[^"]*"|(@{NAME})(\(?)')
"""A global name in group 1, and the parenthesis after a callee in group 2. Strings match too, with
empty groups, so that an `@` inside one is not mistaken for a name."""
LOCAL = re.compile(rf'"[^"]*"|(%{NAME})')

MAX_DEPTH = 20_000

_BARE_SYMBOL = re.compile(r"(@[-\w$.]+)(\(?)")
_TOKEN = re.compile(rf' *([@%]{NAME}|c?"[^"]*"|[-+\w.$]+|<\{{|\}}>|.|$)')
_PUNCTUATION = re.compile(r'"[^"]*"|\(\d+\)|[][(){}<>,]')
_FLAT_LIST = re.compile(r'[^][(){}<>"]*(?:\(\w+\)[^][(){}<>"]*)*(?=\)|$)')
_BARE_NAME = re.compile(r"[-a-zA-Z$._][-a-zA-Z$._0-9]*")

_T = TypeVar("_T")


class Unsupported(Exception):
    """IR that globargs does not understand. The message completes "it has ..."."""


def run(call: Nested[_T]) -> _T:
    try:
        return nesting.run(call, MAX_DEPTH)
    except nesting.TooDeep:
        raise Unsupported(f"a type or constant nested over {MAX_DEPTH:,} deep") from None


class Cursor:
    """A position in text, with one token of lookahead. At the end the token is empty."""

    __slots__ = ("_next", "end", "start", "text", "token")

    def __init__(self, text: str, position: int = 0) -> None:
        self.text = text
        self.seek(position)

    def seek(self, position: int) -> None:
        self.end = position
        """Where the last token taken ended."""
        match = _TOKEN.match(self.text, position)
        self.token = match[1] if match else ""
        self.start, self._next = match.span(1) if match else (position, position)

    def take(self) -> str:
        token = self.token
        if not token:
            raise Unsupported("syntax that ends too early")
        self.seek(self._next)
        return token

    def accept(self, token: str) -> bool:
        if self.token != token:
            return False
        self.seek(self._next)
        return True

    def expect(self, token: str) -> None:
        if not self.accept(token):
            raise Unsupported("unfamiliar syntax")

    def number(self) -> int:
        token = self.take()
        if not token.isdecimal() or len(token) > 20:
            raise Unsupported("unfamiliar syntax")
        return int(token)

    def skip_list(self) -> None:
        """Steps over the rest of a parenthesised list."""
        self.seek(split_list(self.text, self.end)[1] + 1)


def split_list(text: str, start: int) -> tuple[list[str], int]:
    """The comma-separated items from `start`, and where the bracket that closes them is."""
    if flat := _FLAT_LIST.match(text, start):
        return flat[0].split(", ") if flat[0] else [], flat.end()
    items = []
    depth = 0
    end = len(text)
    for match in _PUNCTUATION.finditer(text, start):
        token = match[0]
        if token == ",":
            if not depth:
                items.append(text[start : match.start()])
                start = match.end() + 1
        elif token in ("(", "[", "{", "<"):
            depth += 1
        elif len(token) == 1:
            depth -= 1
            if depth < 0:
                end = match.start()
                break
    return [*items, text[start:end]], end


def end_of_line(text: str, position: int) -> int:
    end = text.find("\n", position)
    return end if end >= 0 else len(text)


def symbol_pattern(text: str) -> re.Pattern[str]:
    """`SYMBOL`, or for text without strings a pattern that finds the same several times faster."""
    return SYMBOL if '"' in text else _BARE_SYMBOL


def symbols(text: str) -> set[str]:
    """The global names in some text, as they are spelt there."""
    return {symbol for symbol, _ in symbol_pattern(text).findall(text) if symbol}


def renamed(text: str, names: Mapping[str, str]) -> str:
    """The text with other spellings for some symbols."""
    return SYMBOL.sub(lambda m: names[m[1]] + m[2] if m[1] in names else m[0], text)


def unescape(quoted: str) -> bytes:
    escaped = quoted.replace("\\\\", "\\5C").replace("\\", "\\x")
    try:
        return codecs.decode(escaped.encode("latin-1"), "unicode_escape").encode("latin-1")
    except UnicodeError:
        raise Unsupported("a malformed string") from None


def escape(data: bytes) -> str:
    return "".join(map(_ESCAPES.__getitem__, data))


def name_of(symbol: str) -> str:
    """The name that `@x` or `@"x"` spells."""
    return tables.decode_name(unescape(symbol[2:-1])) if symbol[1] == '"' else symbol[1:]


def symbol_for(name: str) -> str:
    return f"@{name}" if _BARE_NAME.fullmatch(name) else f'@"{escape(tables.encode_name(name))}"'


_ESCAPES = [chr(b) if 32 <= b < 127 and b not in b'"\\' else f"\\{b:02X}" for b in range(256)]
