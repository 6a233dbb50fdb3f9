"""DPC++'s linker puts all of a program's device modules in one section, one after another."""

import re
import struct
from collections.abc import Iterator

from globargs.support.errors import Error
from globargs.support.files import MAX_INPUT_SIZE

SECTION = "__CLANG_OFFLOAD_BUNDLE__sycl-spir"
"""How the name starts."""
_SPIRV, _ZSTD = b"\x03\x02\x23\x07", b"\x28\xb5\x2f\xfd"
_NOT_PADDING = re.compile(rb"[^\0]")
_HEADER_SIZE = 20
_HEAD = struct.Struct("<2xH")  # An instruction's length in words.


def split(section: bytes) -> Iterator[bytes]:
    """What is neither SPIR-V nor compressed, such as an object's bitcode, comes in one piece."""
    position = 0
    while found := _NOT_PADDING.search(section, position):
        start = found.start()
        if section.startswith(_ZSTD, start):
            image, position = _decompress(section, start)
        else:
            position = _end(section, start) if section.startswith(_SPIRV, start) else len(section)
            image = section[start:position]
        yield image


def _end(section: bytes, start: int) -> int:
    """No instruction starts with the magic number, or has the length 0 that padding would give."""
    position = start + _HEADER_SIZE
    while position + _HEAD.size <= len(section):
        (length,) = _HEAD.unpack_from(section, position)
        if not length or section.startswith((_SPIRV, _ZSTD), position):
            break
        position += 4 * length
    return position


def _decompress(section: bytes, start: int) -> tuple[bytes, int]:
    """What `--offload-compress` made, and where it ends."""
    import zstandard

    frame = memoryview(section)[start:]
    try:
        if 0 < zstandard.frame_content_size(frame) <= MAX_INPUT_SIZE:
            stream = zstandard.ZstdDecompressor().decompressobj()
            image = stream.decompress(frame)
            if stream.eof:
                return image, len(section) - len(stream.unused_data)
    except zstandard.ZstdError:
        pass
    raise Error("has SYCL device code that cannot be decompressed", "rebuild it, or copy it again")
