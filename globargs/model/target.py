"""What a driver can take, and what stands in a module's way there."""

from typing import NamedTuple


class Target(NamedTuple):
    """The defaults describe a driver that needs no repair. See pipeline/targets.py."""

    name: str
    pointer_size: int | None = None
    """None if it depends on the device."""
    max_global_size: int = 1 << 63
    """0 if it has no program-scope globals."""
    max_arg_bytes: int = 1024
    local_memory: int = 32768
    is_mesa: bool = False
    """It validates every module, and compiles with Mesa's front end. That takes a generic pointer
    for a global one unless it can trace it, and has all ones as the null of local and private
    pointers."""
    has_float_atomics: bool = True
    has_untyped_pointers: bool = True
    loads_eagerly: bool = False
    """It may carry out a load whose address is the same in all lanes, on a path not taken."""
    rounds_local_addresses: bool = False
    """It rounds a local address down to a multiple of the size of what is accessed."""
    has_scalar_loads: bool = False
    """It reads what all lanes share more cheaply, but only through a constant-space pointer."""
    most_pointers: int | None = None
    """A kernel that needs more globals than this is better off with them in the pack."""
    subgroup_sizes: tuple[int, ...] = ()
    """The only sizes that it runs, whatever a kernel requires. Empty if that is no concern."""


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
