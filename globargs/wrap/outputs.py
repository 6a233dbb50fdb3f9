"""Checking what a compiler wrote for device code that the hook never saw."""

import contextlib
import glob
import mmap
import os
import shlex
import struct
from collections.abc import Iterator, Sequence
from itertools import pairwise

from globargs.model import tables
from globargs.pipeline import api
from globargs.support import files
from globargs.support.errors import Error

_BUNDLE = b"__CLANG_OFFLOAD_BUNDLE__"
_SPIRV = b"\x03\x02\x23\x07"
_SOURCE_SUFFIXES = (".hip", ".cu", ".cl", ".c", ".cc", ".cpp", ".cxx")
_MOST_ENTRIES = 256


def expand(arguments: Sequence[str]) -> list[str]:
    """The arguments, with the contents of response files in their place."""
    expanded = []
    for argument in arguments:
        if argument.startswith("@") and os.path.isfile(argument[1:]):
            with contextlib.suppress(Error, ValueError):
                expanded += shlex.split(os.fsdecode(files.read(argument[1:])))
        else:
            expanded.append(argument)
    return expanded


def sources(arguments: Sequence[str]) -> list[str]:
    return [word for word in arguments if word.endswith(_SOURCE_SUFFIXES) and word[0] != "-"]


def stamps(arguments: Sequence[str]) -> dict[str, tuple[int, int]]:
    """The files that a command may write and that exist, each with what shows a change."""
    found = {}
    for path in _candidates(arguments):
        if os.path.isfile(path):
            status = os.stat(path)
            found[path] = (status.st_ino, status.st_ctime_ns)
    return found


def _candidates(arguments: Sequence[str]) -> list[str]:
    named = []
    for word, following in pairwise([*arguments, ""]):
        if word in ("-o", "--output"):
            named.append(following)
        elif word.startswith("--output=") or (word.startswith("-o") and "offload" not in word):
            named.append(word.removeprefix("--output=").removeprefix("-o"))
    if named:
        return named
    stems = [os.path.splitext(os.path.basename(path))[0] for path in sources(arguments)]
    patterns = [
        glob.escape(stem) + end for stem in stems for end in (".o", ".bc", ".spv", "-hip-*")
    ]
    saved = any("save-temps" in word for word in arguments)
    return [
        "a.out",
        *(p for pattern in patterns for p in glob.glob(pattern) if not saved or p.endswith(".o")),
    ]


def has_unlowered_code(path: str, *, is_linked_later: bool) -> bool:
    """Looks at a module, or at the bundles inside an object, a library or an executable."""
    if not os.path.getsize(path):
        return False
    with open(path, "rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as content:
        if content[:4] == _SPIRV:
            return _is_unlowered(content[:])
        if content[:2] == b"BC" or content[:10] == b"; ModuleID":
            return not is_linked_later and _is_unlowered(content[:])
        return any(map(_is_unlowered, _bundled_modules(content)))


def _bundled_modules(content: mmap.mmap) -> Iterator[bytes]:
    start = content.find(_BUNDLE)
    while start >= 0:
        # The text also occurs in section names and in programs that read bundles.
        with contextlib.suppress(struct.error):
            position = start + len(_BUNDLE) + 8
            (count,) = struct.unpack_from("<Q", content, position - 8)
            for _ in range(count if count <= _MOST_ENTRIES else 0):
                offset, size, name_size = struct.unpack_from("<QQQ", content, position)
                position += 24 + min(name_size, len(content))
                if size >= 4 and content[start + offset : start + offset + 4] == _SPIRV:
                    yield content[start + offset : start + offset + size]
        start = content.find(_BUNDLE, start + 1)


def _is_unlowered(data: bytes) -> bool:
    if tables.MANIFEST_PREFIX.encode() in data:
        return False
    try:
        return api.lower(data, convert_all=True).module != data
    except Error:
        # Host bitcode is none of our business. SPIR-V that we refuse was not lowered.
        return data.startswith(_SPIRV)
