"""The two sizes that a user may set: each thread's stack, and each module's heap."""

import os
import re
from typing import NamedTuple

from globargs.support.errors import Error
from globargs.support.names import printable

_UNITS = {"": 1, "k": 1 << 10, "m": 1 << 20, "g": 1 << 30}
_SIZE = re.compile(r"([0-9]{1,12})([kmg]?)b?", re.IGNORECASE | re.ASCII)


class Setting(NamedTuple):
    what: str
    variable: str
    default: str
    least: str
    most: str

    def bytes(self, given: int | str | None = None) -> int:
        """What the caller gave, or else the environment, or else the default."""
        text = os.environ.get(self.variable) or self.default if given is None else str(given)
        if not _parsed(self.least) <= _parsed(text) <= _parsed(self.most):
            subject = self.variable if given is None else f"the {self.what} size"
            shown = printable(text[:40])
            raise Error(
                f"{subject} is '{shown}', not a size from {self.least} to {self.most}",
                f"write a number of bytes in that range, such as {self.default}",
            )
        return _parsed(text)


def _parsed(text: str) -> int:
    found = _SIZE.fullmatch(text)
    return int(found[1]) * _UNITS[found[2].lower()] if found else 0


# A Radeon has just under 128 kB of private memory for a thread, which other variables share.
STACK = Setting("stack", "GLOBARGS_STACK_SIZE", "2k", "64", "120k")
HEAP = Setting("heap", "GLOBARGS_HEAP_SIZE", "8M", "4k", "2G")


class Sizes(NamedTuple):
    """In bytes. None leaves it to the environment."""

    stack: int | None = None
    heap: int | None = None


def chosen(stack: int | str | None = None, heap: int | str | None = None) -> Sizes:
    """Both, checked now and not only when a module first needs one."""
    return Sizes(STACK.bytes(stack), HEAP.bytes(heap))
