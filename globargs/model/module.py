"""The interface that each format implements."""

from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING, Any, Literal, Protocol

from globargs.model.facts import Facts, Plan
from globargs.model.target import Target
from globargs.support.errors import Error

if TYPE_CHECKING:
    from globargs.model.synthetic import Kernel

Format = Literal["bc", "ll", "spv", "spvasm", "bundle"]

MAX_BYTES = 256 << 20
"""Of one module, and of what a compressed bundle holds."""


def check_size(size: int, what: str) -> None:
    if size > MAX_BYTES:
        raise Error(
            f"{what} {size:,} bytes, and globargs takes at most {MAX_BYTES >> 20} MiB",
            "split the program into more source files, and compile without -fgpu-rdc",
        )


class Module(Protocol):
    """An immutable module. Bad input raises `Error` from any method, and nothing else."""

    is_spirv: bool

    @property
    def is_opencl_c(self) -> bool: ...

    def scan(self, *, trace_addresses: bool) -> Facts:
        """Finding which globals are address-taken is slow, so it is done only on request."""

    def tables(self) -> Collection[str]:
        """The names of the tables that it carries."""

    def rewrite(self, plan: Plan) -> "Module": ...

    def with_kernels(self, kernels: "Sequence[Kernel]") -> "Module": ...

    def after(self, repair: Any, target: Target) -> tuple["Module", list[str]]:
        """What a pass makes of it, which is this very object if nothing, and its warnings."""

    def without_debug_info(self) -> "Module":
        """Returns this very object when there is none."""

    def to_bytes(self) -> bytes:
        """The binary form."""
