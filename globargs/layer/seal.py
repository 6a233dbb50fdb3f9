"""The checksum at the end of the layer's shared library."""

import zlib


def checksum(data: bytes) -> bytes:
    return zlib.crc32(data).to_bytes(4, "little") + zlib.adler32(data).to_bytes(4, "little")


def intact(path: str) -> bytes:
    """Loaders skip a damaged layer without a word, so the file ends with its own checksum."""
    try:
        data = read(path)
    except OSError:
        return b""
    return data if checksum(data[:-8]) == data[-8:] else b""


def read(path: str) -> bytes:
    with open(path, "rb") as file:
        return file.read()
