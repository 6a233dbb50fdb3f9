"""What the host's code in an ELF file asks of HIP's runtime."""

import io
import mmap
from typing import NamedTuple

from globargs.support.errors import Error

_REGISTER = "__hipRegisterManagedVar"
_MANAGED = ("hipMallocManaged", _REGISTER)


class ManagedUse(NamedTuple):
    is_any: bool = False
    lacks_host_side: bool = False
    """It is linked, and leaves its `__managed__` variables to chipStar, which cannot do them."""


def managed_use(elf: bytes | mmap.mmap) -> ManagedUse:
    if all(elf.find(name.encode() + b"\0", 0) < 0 for name in _MANAGED):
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
    except (ELFError, OverflowError, ValueError, AssertionError) as error:
        raise Error(f"is a damaged ELF file: {error}", "rebuild it, or copy it again") from None
    return ManagedUse(not imports.isdisjoint(_MANAGED), is_linked and _REGISTER in imports)
