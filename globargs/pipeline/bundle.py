"""Clang offload bundles: a table of (offset, size, id), then each entry's bytes."""

import contextlib
import mmap
import re
import struct
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from globargs.model.facts import align_up
from globargs.pipeline import compression
from globargs.pipeline.compression import Damaged
from globargs.support.errors import Error

_MAGIC = b"__CLANG_OFFLOAD_BUNDLE__"
_ANY_MAGIC = re.compile(_MAGIC + rb"|CCOB[\1-\3]\0[\0\1]\0")
_NOT_PADDING = re.compile(rb"[^\0]")
_COUNT = struct.Struct("<Q")
_ENTRY = struct.Struct("<QQQ")  # offset, size, length of the id
_MAX_ENTRIES = 1 << 16
_LARGEST_ALIGNMENT = 1 << 16


class _Entry(NamedTuple):
    name: str
    field: int
    """Where its offset and size are in the table."""
    offset: int
    size: int


def entries(data: bytes) -> list[tuple[str, bytes]]:
    """The id and the bytes of each entry."""
    data = _plain(data)
    return [(e.name, data[e.offset : e.offset + e.size]) for e in _read_table(data)[0]]


def search(content: "bytes | mmap.mmap") -> Iterator[bytes]:
    """Each bundle inside a larger file, such as an executable."""
    position = 0
    while found := _ANY_MAGIC.search(content, position):
        position = found.end()
        # The text also occurs in section names, and in programs that read bundles.
        with contextlib.suppress(Damaged):
            bundle, position = _bundle_at(content, found.start())
            yield bundle


def split(section: bytes) -> Iterator[bytes]:
    """The bundles in a section that holds nothing else but padding."""
    position = 0
    while found := _NOT_PADDING.search(section, position):
        bundle, position = _bundle_at(section, found.start())
        yield bundle


def _bundle_at(content: "bytes | mmap.mmap", start: int) -> tuple[bytes, int]:
    """Uncompressed, and where it ends."""
    if content[start : start + len(compression.MAGIC)] == compression.MAGIC:
        bundle, size = compression.unpack(content[start:])
        return bundle, start + size
    table, size = _table_at(content, start)
    end = start + max([size, *(entry.offset + entry.size for entry in table)])
    return content[start:end], end


def _plain(data: bytes) -> bytes:
    if not data.startswith(compression.MAGIC):
        return data
    bundle, size = compression.unpack(data)
    _check_alone(data, size)
    return bundle


def replace(data: bytes, contents: Mapping[int, bytes]) -> bytes:
    """The bundle with new bytes for the entries at these indices."""
    if data.startswith(compression.MAGIC):
        return compression.pack(replace(_plain(data), contents), like=data)
    table, end = _read_table(data)
    # The bundler's alignment is not recorded, but every offset is a multiple of it.
    alignment = min([_LARGEST_ALIGNMENT, *(e.offset & -e.offset for e in table if e.offset)])
    result = bytearray(data[:end])
    for index, entry in sorted(enumerate(table), key=lambda item: (item[1].offset, item[1].size)):
        content = contents.get(index, data[entry.offset : entry.offset + entry.size])
        result += bytes(align_up(len(result), alignment) - len(result))
        struct.pack_into("<QQ", result, entry.field, len(result), len(content))
        result += content
        end = max(end, entry.offset + entry.size)
    return bytes(result) + data[end:]


def _read_table(data: bytes) -> tuple[list[_Entry], int]:
    """The entries, and where the table ends."""
    table, end = _table_at(data, 0)
    _check_alone(data, max([end, *(entry.offset + entry.size for entry in table)]))
    return table, end


def _check_alone(data: bytes, end: int) -> None:
    if _ANY_MAGIC.search(data, end):
        raise Error(
            "holds several offload bundles in a row, as an executable's section does",
            "lower each object's bundle, rebuild with `globargs wrap`, or use `globargs run`",
        )


def _table_at(data: "bytes | mmap.mmap", base: int) -> tuple[list[_Entry], int]:
    """Places count from `base`."""
    position, room = len(_MAGIC) + _COUNT.size, len(data) - base
    if data[base : base + len(_MAGIC)] != _MAGIC or room < position:
        raise Damaged("its header is incomplete")
    (count,) = _COUNT.unpack_from(data, base + len(_MAGIC))
    if count > _MAX_ENTRIES:
        raise Damaged(f"it claims {count} entries")
    table: list[_Entry] = []
    for _ in range(count):
        start = position + _ENTRY.size
        if start > room:
            raise Damaged("its table is cut short")
        offset, size, length = _ENTRY.unpack_from(data, base + position)
        if start + length > room or offset + size > room:
            raise Damaged(f"entry {len(table)} runs past the end of the file")
        name = data[base + start : base + start + length].decode("utf-8", "replace")
        table.append(_Entry(name, position, offset, size))
        position = start + length
    end = position
    for offset, size in sorted((entry.offset, entry.size) for entry in table if entry.size):
        if offset < end:
            raise Damaged(f"its entries overlap at byte {offset}")
        end = offset + size
    return table, position
