"""Just enough of the bitstream format to learn who wrote a module, and for which target."""

import re
import struct
from collections.abc import Iterator
from typing import NamedTuple

from globargs.support.errors import Error

_WRAPPER_MAGIC = b"\xde\xc0\x17\x0b"
_END_BLOCK, _ENTER_BLOCK, _DEFINE_ABBREVIATION, _UNABBREVIATED = range(4)
_LITERAL, _FIXED, _VBR, _ARRAY, _CHAR6 = range(5)
_MODULE_BLOCK, _IDENTIFICATION_BLOCK = 8, 13
_PRODUCER_RECORD, _TRIPLE_RECORD, _GLOBAL_RECORD, _FUNCTION_RECORD = 1, 2, 7, 8
_CHAR6_ALPHABET = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._"
_LONGEST_RECORD = 4096


class Header(NamedTuple):
    version: int | None
    """The major version of LLVM, unless a vendor's name for it hides that."""
    triple: str


class _Bits:
    def __init__(self, data: bytes, position: int) -> None:
        self.data = data
        self.position = position

    def fixed(self, width: int) -> int:
        start, shift = divmod(self.position, 8)
        self.position += width
        if width > 64 or self.position > 8 * len(self.data):
            raise EOFError
        return int.from_bytes(self.data[start : start + 9], "little") >> shift & (1 << width) - 1

    def vbr(self, width: int) -> int:
        value = 0
        for shift in range(0, 70, width - 1):
            chunk = self.fixed(width)
            value |= (chunk & (1 << width - 1) - 1) << shift
            if not chunk >> width - 1:
                return value
        raise ValueError

    def count(self) -> int:
        count = self.vbr(6)
        if count > _LONGEST_RECORD:
            raise ValueError
        return count

    def block(self) -> tuple[int, int, "_Bits"]:
        """Steps over a block. Returns its id, the width of its codes, and a reader inside it."""
        block_id, width = self.vbr(8), self.vbr(4)
        self.position += -self.position % 32
        size = 32 * self.fixed(32)
        inside = _Bits(self.data, self.position)
        self.position += size
        if self.position > 8 * len(self.data):
            raise EOFError
        return block_id, width, inside


def read_header(data: bytes) -> Header:
    try:
        if data.startswith(_WRAPPER_MAGIC):
            offset, size = struct.unpack_from("<II", data, 8)
            data = data[offset : offset + size]
        bits = _Bits(data, 32)
        producer = ""
        while bits.fixed(2) == _ENTER_BLOCK:
            block_id, width, inside = bits.block()
            if block_id == _IDENTIFICATION_BLOCK:
                producer = _text_record(inside, width, _PRODUCER_RECORD)
            elif block_id == _MODULE_BLOCK:
                version = re.match(r"LLVM(\d{1,3})\.", producer)
                triple = _text_record(inside, width, _TRIPLE_RECORD)
                return Header(int(version[1]) if version else None, triple)
    except (EOFError, struct.error):
        raise Error("is truncated LLVM bitcode", "compile or copy it again") from None
    except (ValueError, IndexError):
        pass
    raise Error("is corrupt LLVM bitcode", "compile or copy it again")


def _text_record(bits: _Bits, width: int, wanted: int) -> str:
    for code, *operands in _records(bits, width):
        if code == wanted:
            return bytes(operands).decode("ascii")
        if code in (_GLOBAL_RECORD, _FUNCTION_RECORD):
            break
    return ""


def _records(bits: _Bits, width: int) -> Iterator[list[int]]:
    abbreviations: list[list[tuple[int, int]]] = []
    while (code := bits.fixed(width)) != _END_BLOCK:
        if code == _ENTER_BLOCK:
            bits.block()
        elif code == _DEFINE_ABBREVIATION:
            abbreviations.append([_operand_kind(bits) for _ in range(min(bits.vbr(5), 64))])
        elif code == _UNABBREVIATED:
            yield [bits.vbr(6), *(bits.vbr(6) for _ in range(bits.count()))]
        else:
            record: list[int] = []
            kinds = iter(abbreviations[code - _UNABBREVIATED - 1])
            for kind in kinds:
                if kind[0] == _ARRAY:
                    element = next(kinds, kind)
                    record += [_operand(bits, *element) for _ in range(bits.count())]
                else:
                    record.append(_operand(bits, *kind))
            yield record


def _operand_kind(bits: _Bits) -> tuple[int, int]:
    if bits.fixed(1):
        return _LITERAL, bits.vbr(8)
    encoding = bits.fixed(3)
    return encoding, bits.vbr(5) if encoding in (_FIXED, _VBR) else 0


def _operand(bits: _Bits, encoding: int, value: int) -> int:
    if encoding == _LITERAL:
        return value
    if encoding == _FIXED:
        return bits.fixed(value)
    if encoding == _VBR and value > 1:
        return bits.vbr(value)
    if encoding == _CHAR6:
        return _CHAR6_ALPHABET[bits.fixed(6)]
    raise ValueError
