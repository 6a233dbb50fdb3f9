"""Parsing constants into trees."""

import re
from typing import Literal

from globargs.llvm.lexer import Cursor, Unsupported, run, split_list
from globargs.llvm.types import Type, Types
from globargs.support.nesting import Nested

CASTS = frozenset(
    {"addrspacecast", "bitcast", "inttoptr", "ptrtoint", "ptrtoaddr", "trunc", "zext", "sext"}
    | {"fptrunc", "fpext", "fptoui", "fptosi", "uitofp", "sitofp"}
)
BINARY = frozenset(
    {"add", "sub", "mul", "shl", "lshr", "ashr", "and", "or", "xor", "icmp", "fcmp"}
    | {"udiv", "sdiv", "urem", "srem", "fadd", "fsub", "fmul", "fdiv", "frem"}
)
"""Instructions that write a type before their first operand only."""
OPERATIONS = frozenset(
    {"getelementptr", "select", "splat", "extractelement", "insertelement", "shufflevector"}
    | CASTS
    | BINARY
)

_CLOSERS = {"[": "]", "{": "}", "<": ">", "<{": "}>"}
_NUMBER_LIST = re.compile(r"[^][(){}<>@%\"]*")

Form = Literal["atom", "numbers", "aggregate", "operation"]


class Value:
    """A constant, or a local name. Its text is `source[start:end]`, after its type's."""

    __slots__ = ("end", "form", "head", "operands", "other", "source", "start", "type", "typed_at")

    def __init__(self, value_type: Type, cursor: Cursor, typed_at: tuple[int, int]) -> None:
        self.type = value_type
        self.source = cursor.text
        self.typed_at = typed_at
        self.start = self.end = cursor.start
        self.form: Form = "atom"
        self.head = cursor.token
        """An atom's whole text, or an operation's opcode."""
        self.operands: list[Value] = []
        self.other: Value | None = None
        """Holds the type that a cast yields or that a `getelementptr` indexes."""

    @property
    def text(self) -> str:
        return self.source[self.start : self.end]

    @property
    def type_text(self) -> str:
        return self.source[self.typed_at[0] : self.typed_at[1]]

    @property
    def flags(self) -> str:
        """An operation's words between its opcode and its operands, each with a space after it."""
        words = self.source[self.start : self.source.index("(", self.start)].split()[1:]
        return "".join(f"{word} " for word in words if word != "inrange")


def parse(types: Types, cursor: Cursor) -> Value:
    """Parses a type and the value after it, passing over any parameter attributes between them."""
    return run(_typed(types, cursor))


def parse_untyped(types: Types, text: str) -> Value:
    """Parses an atom or an operation whose own type does not matter."""
    return run(_value(types, Cursor(text), Value(Type("unsized"), Cursor(text), (0, 0))))


def _type_only(types: Types, cursor: Cursor) -> Nested[Value]:
    start = cursor.start
    value_type = types.simple(cursor) or (yield types.nested(cursor))
    return Value(value_type, cursor, (start, cursor.end))


def _typed(types: Types, cursor: Cursor) -> Nested[Value]:
    cursor.accept("inrange")
    value = yield from _type_only(types, cursor)
    while _is_attribute(cursor.token):
        if cursor.take() == "align" and cursor.token != "(":
            cursor.take()
        elif cursor.accept("("):
            cursor.skip_list()
    value.start, value.head = cursor.start, cursor.token
    return (yield from _value(types, cursor, value))


def _is_attribute(token: str) -> bool:
    return token.replace("_", "").isalpha() and token not in _WORDS and token not in OPERATIONS


_WORDS = frozenset(
    {"null", "undef", "poison", "zeroinitializer", "true", "false", "none"}
    | {"blockaddress", "dso_local_equivalent", "no_cfi", "ptrauth"}
)


def _value(types: Types, cursor: Cursor, value: Value) -> Nested[Value]:
    token = cursor.take()
    if token in _CLOSERS:
        numbers = _NUMBER_LIST.match(cursor.text, cursor.end)
        is_sequence = token in ("[", "<") and value.type.members
        if is_sequence and numbers and cursor.text.startswith(_CLOSERS[token], numbers.end()):
            # Big tables are lists of numbers, and a node for each would be slow.
            value.form = "numbers"
            cursor.seek(numbers.end() + 1)
        else:
            value.form = "aggregate"
            while not cursor.accept(_CLOSERS[token]):
                value.operands.append((yield _typed(types, cursor)))
                cursor.accept(",")
    elif token in OPERATIONS:
        value.form = "operation"
        while (word := cursor.take()) != "(":
            if word == "inrange" and cursor.accept("("):
                cursor.seek(split_list(cursor.text, cursor.end)[1] + 1)
        if token == "getelementptr":
            value.other = yield _type_only(types, cursor)
            cursor.expect(",")
        while not cursor.accept(")"):
            value.operands.append((yield _typed(types, cursor)))
            if cursor.accept("to"):
                value.other = yield _type_only(types, cursor)
            cursor.accept(",")
        if not value.operands or (value.other is None and token in CASTS):
            raise Unsupported("unfamiliar syntax")
    elif token in ("blockaddress", "dso_local_equivalent", "no_cfi", "ptrauth"):
        raise Unsupported(f"a {token} constant")
    value.end = cursor.end
    return value
