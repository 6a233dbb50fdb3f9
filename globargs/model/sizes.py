"""The two sizes that a user may set: each thread's stack, and each module's heap.

Every `globargs run` reads them, and importing `re` and `typing` would add a third to its start.
"""

import os
from collections import namedtuple

from globargs.support.errors import Error

_UNITS = {"": 1, "k": 1 << 10, "m": 1 << 20, "g": 1 << 30}
_MOST_DIGITS = 12


class Setting(namedtuple("Setting", "what variable default least most")):
    def bytes(self, given: int | str | None = None) -> int:
        """What the caller gave, or else the environment, or else the default."""
        text = os.environ.get(self.variable) or self.default if given is None else str(given)
        if not _parsed(self.least) <= _parsed(text) <= _parsed(self.most):
            from globargs.support.names import printable

            subject = self.variable if given is None else f"the {self.what} size"
            shown = printable(text[:40])
            raise Error(
                f"{subject} is '{shown}', not a size from {self.least} to {self.most}",
                f"write a number of bytes in that range, such as {self.default}",
            )
        return _parsed(text)


def _parsed(text: str) -> int:
    number = text.lower().removesuffix("b")
    unit = number.lstrip("0123456789")
    digits = number.removesuffix(unit)
    is_size = text.isascii() and 0 < len(digits) <= _MOST_DIGITS and unit in _UNITS
    return int(digits) * _UNITS[unit] if is_size else 0


# A Radeon has just under 128 kB of private memory for a thread, which other variables share.
STACK = Setting("stack", "GLOBARGS_STACK_SIZE", "2k", "64", "120k")
HEAP = Setting("heap", "GLOBARGS_HEAP_SIZE", "8M", "4k", "2G")


Sizes = namedtuple("Sizes", "stack heap", defaults=(None, None))
"""In bytes. None leaves it to the environment."""


def chosen(stack: int | str | None = None, heap: int | str | None = None) -> Sizes:
    """Both, checked now and not only when a module first needs one."""
    return Sizes(STACK.bytes(stack), HEAP.bytes(heap))
