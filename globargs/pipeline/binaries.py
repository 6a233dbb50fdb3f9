"""Finding the device modules in an executable, a shared library, an object or an archive."""

import io
import struct
from collections.abc import Iterator

from elftools.common.exceptions import ELFError
from elftools.elf.elffile import ELFFile

from globargs.pipeline import bundle, formats, sycl_images
from globargs.support.errors import Error

_ELF, _ARCHIVE, _THIN_ARCHIVE = formats.BINARIES
_MEMBER = struct.Struct("16s32x10s2s")  # name, size, end mark
_BUNDLE_SECTION = ".hip_fatbin"
# With -fgpu-rdc, the old offload driver gives each entry a section, and the new one has its own.
_ENTRY_SECTION = "__CLANG_OFFLOAD_BUNDLE__"
_OFFLOAD_SECTION = ".llvm.offloading"
_OFFLOAD_MAGIC = b"\x10\xff\x10\xad"
_OFFLOAD = struct.Struct("<8xQQ")  # size, place of the entry
_IMAGE = struct.Struct("<24xQQ")  # offset, size


def modules(data: bytes) -> list[tuple[str, bytes]]:
    """Each with a name that says where it is."""
    return [found for place, elf in elf_files(data) for found in _numbered(f"{place}module", elf)]


def elf_files(data: bytes) -> list[tuple[str, bytes]]:
    """The file itself, or an archive's members, each with the start of a name for its parts."""
    if data.startswith(_THIN_ARCHIVE):
        raise Error("is a thin archive, which only names its members", "inspect each of them")
    if data.startswith(_ELF):
        return [("", data)]
    return [(f"{name}, ", member) for name, member in _members(data) if member.startswith(_ELF)]


def _numbered(label: str, elf: bytes) -> list[tuple[str, bytes]]:
    found = filter(formats.is_device_module, _images(elf))
    return [(f"{label} {number}", module) for number, module in enumerate(found, 1)]


def _images(elf: bytes) -> Iterator[bytes]:
    for name, content in _sections(elf):
        if name == _BUNDLE_SECTION:
            yield from (entry for one in bundle.split(content) for _, entry in bundle.entries(one))
        elif name.startswith(sycl_images.SECTION):
            yield from sycl_images.split(content)
        elif name.startswith(_ENTRY_SECTION):
            yield content
        elif name == _OFFLOAD_SECTION:
            yield from _offload_images(content)


def _sections(elf: bytes) -> list[tuple[str, bytes]]:
    try:
        listed = [
            (s.name, s["sh_offset"], s["sh_size"]) for s in ELFFile(io.BytesIO(elf)).iter_sections()
        ]
    except (ELFError, OverflowError, ValueError, AssertionError) as error:
        raise _damaged("ELF file", str(error)) from None
    if not listed:
        return [(_BUNDLE_SECTION, found) for found in bundle.search(elf)]
    wanted = [
        s for s in listed if s[0].startswith((_BUNDLE_SECTION, _ENTRY_SECTION, _OFFLOAD_SECTION))
    ]
    if any(start + size > len(elf) for _, start, size in wanted):
        raise _damaged("ELF file", "its device code runs past the end")
    return [(name, elf[start : start + size]) for name, start, size in wanted]


def _offload_images(section: bytes) -> Iterator[bytes]:
    start = section.find(_OFFLOAD_MAGIC)
    while start >= 0:
        try:
            size, entry = _OFFLOAD.unpack_from(section, start)
            offset, length = _IMAGE.unpack_from(section, start + entry)
        except (struct.error, OverflowError):
            raise _damaged("ELF file", "its device code is cut short") from None
        yield section[start + offset : start + offset + length]
        start = section.find(_OFFLOAD_MAGIC, start + max(size, 1))


def _members(archive: bytes) -> Iterator[tuple[str, bytes]]:
    position, long_names = len(_ARCHIVE), b""
    while position < len(archive):
        start = position + _MEMBER.size
        name, digits, mark = _MEMBER.unpack(archive[position:start].ljust(_MEMBER.size))
        if mark != b"`\n" or not digits.strip().isdigit() or start + int(digits) > len(archive):
            raise _damaged("archive", f"the member at byte {position} is incomplete")
        name, content = name.rstrip(), archive[start : start + int(digits)]
        if name == b"//":
            long_names = content
        elif name[:1] == b"/" and name[1:].isdigit():
            name = long_names[int(name[1:]) :].partition(b"\n")[0]
        yield name.removesuffix(b"/").decode("utf-8", "replace"), content
        position = start + len(content) + len(content) % 2


def _damaged(kind: str, what: str) -> Error:
    return Error(f"is a damaged {kind}: {what}", "rebuild it, or copy it again")
