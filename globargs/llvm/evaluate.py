"""Working out the bytes and addresses that a constant stands for."""

import re
import struct
from collections.abc import Callable
from typing import NamedTuple

from globargs.llvm.constants import Value
from globargs.llvm.lexer import Unsupported, run, unescape
from globargs.llvm.types import LOCAL, PRIVATE, Type
from globargs.model.facts import Image
from globargs.model.image import MAX_NULLS, TOO_MANY_NULLS, ImageBuilder
from globargs.support.nesting import Nested

_ZEROS = frozenset({"null", "undef", "poison", "zeroinitializer", "false"})
_SAME_BITS = ("addrspacecast", "bitcast", "inttoptr", "ptrtoint", "ptrtoaddr", "trunc", "zext")
_ARITHMETIC: dict[str, Callable[[int, int], int]] = {
    "add": int.__add__,
    "sub": int.__sub__,
    "mul": int.__mul__,
    "and": int.__and__,
    "or": int.__or__,
    "xor": int.__xor__,
}
_INTEGER_CODES = {1: "b", 2: "h", 4: "i", 8: "q"}
_DECIMAL = re.compile(r"-?\d{1,600}")
_LARGEST_SPLAT = 1 << 24


class Scalar(NamedTuple):
    """A number, plus the address of the variable `target` if there is one."""

    target: str | None
    number: int


class Evaluator:
    def __init__(
        self,
        pointer_size: int,
        resolve: Callable[[str], Scalar | Value],
        is_hip: Callable[[], bool] = bool,
    ) -> None:
        """`resolve` gives the meaning of an `@` or `%` name, or raises `Unsupported`."""
        self._is_hip = is_hip
        self._pointer_size = pointer_size
        self._resolve = resolve

    def scalar(self, value: Value) -> Scalar:
        return run(self._scalar(value))

    def image(self, value: Value) -> Image:
        builder = ImageBuilder()
        pending = [(0, value)]
        while pending:
            offset, item = pending.pop()
            if item.head in _ZEROS:
                if item.head in ("null", "zeroinitializer"):
                    builder.nulls += (offset + field for field in self._nulls(item.type))
                continue
            if item.form == "aggregate":
                pending += [
                    (offset + item.type.member(i)[0], v) for i, v in enumerate(item.operands)
                ]
            elif item.form == "numbers":
                builder.write(offset, _numbers(item))
                builder.nulls += (offset + field for field in self._nulls(item.type))
            elif item.head.startswith('c"'):
                builder.write(offset, unescape(item.head[2:-1]))
            elif item.head == "splat" and item.type.count <= _LARGEST_SPLAT:
                step = item.operands[0].type.size
                pending += [(offset + i * step, item.operands[0]) for i in range(item.type.count)]
            elif item.type.kind in ("integer", "float", "pointer"):
                target, number = self.scalar(item)
                if target is None:
                    builder.write(offset, _to_bytes(number, item.type))
                    if not number and item.head == "addrspacecast":
                        builder.nulls += (offset + field for field in self._nulls(item.type))
                else:
                    builder.relocate(offset, target, _signed(number, 8 * self._pointer_size))
            else:
                raise Unsupported("an aggregate computed by a constant expression")
        return builder.finish()

    def _nulls(self, whole: Type) -> list[int]:
        """Where a type has local and private pointers. A null pointer to a function is 0."""
        spaces = whole.spaces & {LOCAL, PRIVATE}
        spaces = spaces - {PRIVATE} if spaces and self._is_hip() else spaces
        found: list[int] = []
        pending = [(0, whole)] if spaces else []
        while pending:
            offset, part = pending.pop()
            count = len(part.members) if part.kind == "struct" else part.count
            if part.kind == "pointer":
                found.append(offset)
            elif len(found) + len(pending) + count > MAX_NULLS:
                raise Unsupported(TOO_MANY_NULLS)
            else:
                members = map(part.member, range(count))
                pending += [(offset + at, m) for at, m in members if m.spaces & spaces]
        return found

    def _scalar(self, value: Value) -> Nested[Scalar]:
        opcode = value.head
        if value.form == "atom":
            if opcode[0] not in "@%":
                return Scalar(None, _literal(opcode, value.type))
            meaning = self._resolve(opcode)
            if isinstance(meaning, Value):
                return (yield self._scalar(meaning))  # type: ignore[no-any-return]
            return meaning
        operands: list[Scalar] = []
        for operand in value.operands:
            if operand.type.kind not in ("integer", "float", "pointer"):
                raise Unsupported("a constant expression on vectors")
            operands.append((yield self._scalar(operand)))
        if opcode == "getelementptr":
            return _index(value, operands)
        if opcode in _SAME_BITS and value.other:
            target, number = operands[0]
            if target is None:
                return Scalar(None, number % (1 << _bits(value.operands[0].type)))
            if _bits(value.other.type) == 8 * self._pointer_size:
                return operands[0]
            raise Unsupported("an address converted to an integer of another width")
        if opcode in _ARITHMETIC and len(operands) == 2:
            return _arithmetic(opcode, *operands)
        raise Unsupported("arithmetic on an address that is not an offset")


def _index(value: Value, operands: list[Scalar]) -> Scalar:
    (target, offset), *indices = operands
    indexed = value.other.type if value.other else Type("unsized")
    for position, (index_target, number) in enumerate(indices):
        if index_target is not None or indexed.kind == "unsized":
            raise Unsupported("an offset that is not a plain number")
        index = _signed(number, _bits(value.operands[position + 1].type))
        step, indexed = indexed.member(index) if position else (index * indexed.size, indexed)
        offset += step
    return Scalar(target, offset)


def _arithmetic(opcode: str, left: Scalar, right: Scalar) -> Scalar:
    number = _ARITHMETIC[opcode](left.number, right.number) % (1 << 64)
    if left.target == right.target and (left.target is None or opcode == "sub"):
        return Scalar(None, number)
    if right.target is None and opcode in ("add", "sub"):
        return Scalar(left.target, number)
    if left.target is None and opcode == "add":
        return Scalar(right.target, number)
    raise Unsupported("arithmetic on an address that is not an offset")


def _numbers(value: Value) -> bytes:
    element = value.type.members[0]
    items = value.text[1:-1].split(", ") if value.end - value.start > 2 else []
    words = [item.rpartition(" ")[2] for item in items]
    if element.kind == "integer" and element.count in (8, 16, 32, 64):
        try:
            return struct.pack(f"<{len(words)}{_INTEGER_CODES[element.size]}", *map(int, words))
        except (ValueError, struct.error):
            pass  # Some are `undef` or the like.
    encoded = {word: _to_bytes(_literal(word, element), element) for word in set(words)}
    return b"".join(map(encoded.__getitem__, words))


def _literal(word: str, value_type: Type) -> int:
    if word in _ZEROS or word == "true":
        return int(word == "true")
    if value_type.kind == "integer" and _DECIMAL.fullmatch(word):
        return int(word)
    try:
        if value_type.kind == "float":
            return _float_bits(word, value_type.size)
    except (ValueError, OverflowError, struct.error):
        pass
    raise Unsupported("an unfamiliar literal")


def _float_bits(word: str, size: int) -> int:
    if word.startswith(("0xH", "0xR", "f0x")):
        return int(word[3:], 16)
    if size == 2 or (not word[-1].isdigit() and not word.startswith("0x")):
        raise ValueError
    # A float is written as the double of the same value.
    double = int(word, 16) if word.startswith("0x") else _unpack("<d", float(word))
    if size == 8:
        return double
    if double >> 52 & 0x7FF == 0x7FF:
        # Converting a NaN as a number would quieten it.
        return double >> 63 << 31 | 0xFF << 23 | double >> 29 & 0x7FFFFF
    return _unpack("<f", struct.unpack("<d", double.to_bytes(8, "little"))[0])


def _unpack(code: str, number: float) -> int:
    return int.from_bytes(struct.pack(code, number), "little")


def _bits(value_type: Type) -> int:
    return value_type.count if value_type.kind == "integer" else 8 * value_type.size


def _signed(number: int, bits: int) -> int:
    half = 1 << bits - 1
    return (number + half) % (2 * half) - half


def _to_bytes(number: int, value_type: Type) -> bytes:
    return (number % (1 << _bits(value_type))).to_bytes(value_type.size, "little")
