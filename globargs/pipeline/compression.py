"""Compressed offload bundles (`--offload-compress`): a header, then zlib or zstd data."""

import hashlib
import struct
import zlib
from typing import NamedTuple

from globargs.model.module import check_size
from globargs.support.errors import Error

MAGIC = b"CCOB"
_START = struct.Struct("<4sHH")  # magic, version, method
# By version: the size of it all, which the first lacks; that of the bundle; and part of its MD5.
_SIZES = {1: struct.Struct("<I8s"), 2: struct.Struct("<II8s"), 3: struct.Struct("<QQ8s")}
_ZLIB, _ZSTD = 0, 1


class Damaged(Error):
    def __init__(self, what: str) -> None:
        super().__init__(f"is a damaged offload bundle: {what}", "rebuild it")


class Unpacked(NamedTuple):
    bundle: bytes
    size: int
    """Of the compressed form, with its header."""


def unpack(data: bytes | memoryview) -> Unpacked:
    """The bundle at the start of `data`."""
    try:
        _, version, method = _START.unpack_from(data)
        if version not in _SIZES or method not in (_ZLIB, _ZSTD):
            raise Damaged(f"it is compressed by version {version} and method {method}")
        *total, size, digest = _SIZES[version].unpack_from(data, _START.size)
    except struct.error:
        raise Damaged("its header is incomplete") from None
    end = total[0] if total else len(data)
    if not size or end > len(data):
        raise Damaged("its header gives an impossible size")
    body = data[_START.size + _SIZES[version].size : end]
    # A program that reads bundles holds such a header by chance, but no compressed data after it.
    _inflate(body, method, 1)
    check_size(size, "has a compressed bundle that holds")
    bundle = _inflate(body, method, size)
    if len(bundle) != size or _digest(bundle) != digest:
        raise Damaged("its contents do not match their checksum")
    return Unpacked(bundle, max(end, _START.size))


def pack(bundle: bytes, like: bytes) -> bytes:
    """Compressed as `like` is, so that the runtime that could read that can read this."""
    _, version, method = _START.unpack_from(like)
    if method == _ZLIB:
        body = zlib.compress(bundle)
    else:
        import zstandard

        body = zstandard.compress(bundle)
    total = [_START.size + _SIZES[version].size + len(body)] if version > 1 else []
    return like[: _START.size] + _SIZES[version].pack(*total, len(bundle), _digest(bundle)) + body


def _inflate(body: bytes | memoryview, method: int, size: int) -> bytes:
    import zstandard

    try:
        if method == _ZLIB:
            return zlib.decompressobj().decompress(body, size)
        return zstandard.ZstdDecompressor().stream_reader(bytes(body)).read(size)
    except (zlib.error, zstandard.ZstdError):
        raise Damaged("it cannot be decompressed") from None


def _digest(bundle: bytes) -> bytes:
    return hashlib.md5(bundle, usedforsecurity=False).digest()[:8]
