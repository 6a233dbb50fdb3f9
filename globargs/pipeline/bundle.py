"""Clang offload bundles: a table of (offset, size, id), then each entry's bytes."""

import struct
from collections.abc import Mapping
from typing import NamedTuple

from globargs.model.facts import align_up
from globargs.support.errors import Error

_MAGIC = b"__CLANG_OFFLOAD_BUNDLE__"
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
    return [(e.name, data[e.offset : e.offset + e.size]) for e in _read_table(data)[0]]


def replace(data: bytes, contents: Mapping[int, bytes]) -> bytes:
    """The bundle with new bytes for the entries at these indices."""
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
    position = len(_MAGIC) + _COUNT.size
    if not data.startswith(_MAGIC) or len(data) < position:
        raise _damaged("its header is incomplete")
    (count,) = _COUNT.unpack_from(data, len(_MAGIC))
    if count > _MAX_ENTRIES:
        raise _damaged(f"it claims {count} entries")
    table: list[_Entry] = []
    for _ in range(count):
        start = position + _ENTRY.size
        if start > len(data):
            raise _damaged("its table is cut short")
        offset, size, length = _ENTRY.unpack_from(data, position)
        if start + length > len(data) or offset + size > len(data):
            raise _damaged(f"entry {len(table)} runs past the end of the file")
        name = data[start : start + length].decode("utf-8", "replace")
        table.append(_Entry(name, position, offset, size))
        position = start + length
    end = position
    for offset, size in sorted((entry.offset, entry.size) for entry in table if entry.size):
        if offset < end:
            raise _damaged(f"its entries overlap at byte {offset}")
        end = offset + size
    if data.find(_MAGIC, end) >= 0:
        raise Error(
            "holds several offload bundles in a row, as an executable's section does",
            "lower each object's bundle, rebuild with `globargs wrap`, or use `globargs run`",
        )
    return table, position


def _damaged(what: str) -> Error:
    return Error(f"is a damaged offload bundle: {what}", "rebuild it")
