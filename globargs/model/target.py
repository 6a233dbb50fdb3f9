"""What a driver can take, and what stands in a module's way there."""

from typing import Literal, NamedTuple

from globargs.model.quirks import Quirk
from globargs.model.sizes import Sizes


class Target(NamedTuple):
    """The defaults describe a driver that needs no repair. See pipeline/targets.py."""

    name: str
    pointer_size: int | None = None
    """None if it depends on the device."""
    max_global_size: int = 1 << 63
    """0 if it has no program-scope globals."""
    max_arg_bytes: int = 1024
    local_memory: int = 32768
    quirks: frozenset[Quirk] = frozenset()
    most_pointers: int | None = None
    """A kernel that needs more globals than this is better off with them in the pack."""
    subgroup_sizes: tuple[int, ...] = ()
    """The only sizes that it runs, whatever a kernel requires. Empty if that is no concern."""
    float_sums: Literal["loop", "wave", "native"] = "loop"
    """The fastest way in which it is known to add a float atomically."""
    sizes: Sizes = Sizes()
    """Of the stack and the heap that globargs supplies."""


class Obstacle(NamedTuple):
    """Something that would crash the target, be refused by it, or make it compute wrongly."""

    function: str | None
    cause: str
    remedy: str
    needs_link: bool = False
    """A later link may yet remove it."""


class Unrepairable(Exception):
    """Raised by a pass that applies and cannot do its job."""

    def __init__(self, obstacle: Obstacle) -> None:
        self.obstacle = obstacle
