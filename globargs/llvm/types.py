"""Types and their layout, which on SPIR targets is OpenCL C's."""

import re
from collections.abc import Mapping
from typing import Literal

from globargs.llvm.lexer import Cursor, Unsupported, run
from globargs.model.facts import align_up
from globargs.support.nesting import Nested

PRIVATE, GLOBAL, CONSTANT, LOCAL, GENERIC = range(5)

Kind = Literal["integer", "float", "pointer", "array", "vector", "struct", "unsized"]

_FLOAT_SIZES = {"half": 2, "bfloat": 2, "float": 4, "double": 8}
_UNSIZED = ("void", "opaque", "metadata", "label", "token", "fp128", "x86_fp80", "ppc_fp128")
_SIMPLE = re.compile(
    r" ?(i\d+|half|float|double|ptr(?: addrspace\(\d+\))?)(?![\w*]| addrspace| \()"
)
_INTEGER = re.compile(r"i\d{1,7}")


class Type:
    __slots__ = (
        "align",
        "count",
        "has_bits",
        "has_empty_array",
        "has_word",
        "kind",
        "members",
        "offsets",
        "size",
        "spaces",
    )

    def __init__(
        self,
        kind: Kind,
        size: int = 0,
        align: int = 1,
        count: int = 0,
        members: tuple["Type", ...] = (),
        offsets: tuple[int, ...] = (),
    ) -> None:
        self.kind: Kind = "unsized" if any(m.kind == "unsized" for m in members) else kind
        self.size = size
        self.align = align
        self.count = count
        """Elements of an array or vector, bits of an integer, or a pointer's address space."""
        self.members = members
        self.offsets = offsets
        self.spaces: frozenset[int] = frozenset([count] if kind == "pointer" else [])
        """The address spaces of the pointers that it is or holds."""
        self.spaces = self.spaces.union(*(member.spaces for member in members))
        self.has_word: bool = (kind, size) == ("integer", 8) or any(m.has_word for m in members)
        """Whether it is or holds a 64-bit integer."""
        self.has_bits: bool = (kind, count) == ("integer", 1) or any(m.has_bits for m in members)
        self.has_empty_array: bool = (kind, count) == ("array", 0) or any(
            member.has_empty_array for member in members
        )

    def member(self, index: int) -> tuple[int, "Type"]:
        """The offset and type of a field or element."""
        if self.kind == "struct" and 0 <= index < len(self.members):
            return self.offsets[index], self.members[index]
        if self.kind in ("array", "vector"):
            return index * self.members[0].size, self.members[0]
        raise Unsupported("an index into a type with no such member")


class Types:
    """Parses the types of one module."""

    def __init__(self, definitions: Mapping[str, str], pointer_size: int) -> None:
        self._definitions = definitions
        self._pointer_size = pointer_size
        self._known: dict[str, Type] = {}

    def parse(self, cursor: Cursor) -> Type:
        return self.simple(cursor) or run(self.nested(cursor))

    def text_at(self, text: str, start: int = 0) -> str:
        """The spelling of the type that starts there."""
        cursor = Cursor(text, start)
        first = cursor.start
        self.parse(cursor)
        return text[first : cursor.end]

    def simple(self, cursor: Cursor) -> Type | None:
        """A shortcut for scalars, which are nearly all the types in a module."""
        match = _SIMPLE.match(cursor.text, cursor.end)
        if not match:
            return None
        if match[1] not in self._known:
            self._known[match[1]] = run(self.nested(Cursor(match[1])))
        cursor.seek(match.end())
        return self._known[match[1]]

    def starts(self, token: str) -> bool:
        """Whether a type can start with this token."""
        return (
            token in ("ptr", "target", "[", "{", "<", "<{", *_FLOAT_SIZES, *_UNSIZED)
            or token in self._definitions
            or _INTEGER.fullmatch(token) is not None
        )

    def nested(self, cursor: Cursor) -> Nested[Type]:
        token = cursor.take()
        parsed: Type
        if token == "ptr":
            parsed = self._pointer(cursor)
        elif token in ("[", "<"):
            count = cursor.number()
            cursor.expect("x")
            element = self.simple(cursor) or (yield self.nested(cursor))
            cursor.take()
            parsed = _array(count, element) if token == "[" else _vector(count, element)
        elif token in ("{", "<{"):
            members = []
            while cursor.token not in ("}", "}>"):
                members.append(self.simple(cursor) or (yield self.nested(cursor)))
                cursor.accept(",")
            cursor.take()
            parsed = _struct(members, packed=token == "<{")
        elif token in self._definitions:
            if token not in self._known and cursor.token not in ("*", "addrspace"):
                # The placeholder ends the search if a type contains itself.
                self._known[token] = Type("unsized")
                self._known[token] = yield self.nested(Cursor(self._definitions[token]))
            parsed = self._known.get(token) or Type("unsized")
        else:
            parsed = _scalar(token)
        while cursor.token in ("*", "addrspace", "("):
            if cursor.accept("("):
                cursor.skip_list()
                parsed = Type("unsized")
            else:
                parsed = self._pointer(cursor)
                cursor.expect("*")
        return parsed

    def _pointer(self, cursor: Cursor) -> Type:
        space = PRIVATE
        if cursor.accept("addrspace"):
            cursor.expect("(")
            space = cursor.number()
            cursor.expect(")")
        return Type("pointer", self._pointer_size, self._pointer_size, space)


def _scalar(token: str) -> Type:
    if _INTEGER.fullmatch(token) and (bits := int(token[1:])):
        align = min(_power_of_two(align_up(bits, 8) // 8), 8)
        return Type("integer", align_up(bits, 8 * align) // 8, align, bits)
    if token in _FLOAT_SIZES:
        return Type("float", _FLOAT_SIZES[token], _FLOAT_SIZES[token])
    if token in ("target", *_UNSIZED):
        return Type("unsized")
    raise Unsupported("an unfamiliar type")


def _array(count: int, element: Type) -> Type:
    if count * element.size >= 1 << 63:
        return Type("unsized")
    return Type("array", count * element.size, element.align, count, (element,))


def _vector(count: int, element: Type) -> Type:
    # LLVM packs the bits of odd integers, and SPIR-V does not.
    if element.kind == "integer" and element.count != 8 * element.size:
        return Type("unsized")
    size = _power_of_two(count * element.size)
    return Type("vector", size, size, count, (element,))


def _struct(members: list[Type], *, packed: bool) -> Type:
    offsets = []
    end = 0
    for member in members:
        offsets.append(end if packed else align_up(end, member.align))
        end = offsets[-1] + member.size
    align = 1 if packed else max((member.align for member in members), default=1)
    if end >= 1 << 63:
        return Type("unsized")
    return Type("struct", align_up(end, align), align, 0, tuple(members), tuple(offsets))


def _power_of_two(at_least: int) -> int:
    return 1 << max(at_least - 1, 0).bit_length()
