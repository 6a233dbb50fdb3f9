"""What the host's code in an ELF file asks of HIP's runtime."""

import io
import mmap
import struct
from typing import NamedTuple

from globargs.model.managed import SUFFIX
from globargs.support.errors import Error

_REGISTER = "__hipRegisterManagedVar"
_ALLOCATE = "hipMallocManaged"
# A link by the new offload driver always imports `_REGISTER`. This table says whether it is used.
_ENTRIES = "llvm_offload_entries"
_ENTRY = struct.Struct("<10xHI40x")  # language, flags
_OPENMP, _KIND, _MANAGED = 1, 7, 1


class ManagedUse(NamedTuple):
    is_any: bool = False
    lacks_host_side: bool = False
    """It is linked, and leaves its `__managed__` variables to chipStar, which cannot do them."""


def managed_use(elf: bytes | mmap.mmap) -> ManagedUse:
    if all(elf.find(name.encode(), 0) < 0 for name in (_REGISTER, _ALLOCATE, SUFFIX)):
        return ManagedUse()
    from elftools.common.exceptions import ELFError
    from elftools.elf.elffile import ELFFile

    try:
        file = ELFFile(io.BytesIO(elf))
        is_linked = file["e_type"] != "ET_REL"
        imports = {
            symbol.name
            for table in file.iter_sections("SHT_DYNSYM" if is_linked else "SHT_SYMTAB")
            for symbol in table.iter_symbols()  # type: ignore[attr-defined]
            if symbol["st_shndx"] == "SHN_UNDEF"
        }
        tables = [each.data() for each in file.iter_sections() if each.name.startswith(_ENTRIES)]
        entries = [entry for table in tables for entry in _ENTRY.iter_unpack(table)]
    except (ELFError, OverflowError, ValueError, AssertionError, struct.error) as error:
        raise Error(f"is a damaged ELF file: {error}", "rebuild it, or copy it again") from None
    kinds = {flags & _KIND for language, flags in entries if language != _OPENMP}
    has_variables = _MANAGED in kinds if kinds else _REGISTER in imports
    is_left_to_chipstar = is_linked and has_variables and _REGISTER in imports
    return ManagedUse(has_variables or _ALLOCATE in imports, is_left_to_chipstar)
