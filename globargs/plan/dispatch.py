"""The numbers that stand for functions whose address is taken."""

import zlib
from collections.abc import Iterable

from globargs.model.tables import encode_name

NUMBER_BITS = 30


def numbers(names: Iterable[str]) -> dict[str, int]:
    """What stands for each function's address.

    It depends on the name, so that a pointer from another module matches nothing. It is even,
    because an odd pointer to a member function means a virtual one.
    """
    given: dict[int, str] = {}
    for name in sorted(names):
        number = zlib.crc32(encode_name(name)) % (1 << NUMBER_BITS - 1) & ~1 or 2
        while number in given:
            number += 2
        given[number] = name
    return {name: number for number, name in given.items()}
