"""What a scanner finds (facts) and what the planner decides (the plan). No format is known here.

Records are named tuples because importing `dataclasses` would cost a small module's whole rewrite.
"""

from collections.abc import Mapping
from typing import Literal, NamedTuple


class Reason(NamedTuple):
    """Why something stays as it is. Each `{}` in `cause` stands for one of `symbols`."""

    cause: str
    remedy: str = ""
    symbols: tuple[str, ...] = ()


class Relocation(NamedTuple):
    """The pointer-sized field at `offset` holds the address of `target` plus `addend`."""

    offset: int
    target: str
    addend: int


class Image(NamedTuple):
    """An initial value: sorted, disjoint (offset, bytes) runs. Every other byte is zero."""

    runs: tuple[tuple[int, bytes], ...] = ()
    relocations: tuple[Relocation, ...] = ()
    nulls: tuple[int, ...] = ()
    """Where it holds a null local or private pointer, whose bits are the driver's to choose."""


class Global(NamedTuple):
    """A module-scope variable in global or constant space."""

    name: str
    size: int
    align: int
    image: Image = Image()
    references: frozenset[str] = frozenset()
    """Variables that the initialiser names, even where `image` could not be worked out."""
    constant_space: bool = False
    read_only: bool = False
    """Neither kernels nor the host are meant to write it."""
    declared_constant: bool = False
    """A driver may fold it, or map it read-only, even if the host is meant to write it."""
    host_visible: bool = False
    """`externally_initialized` in LLVM; exported, and in global space, in SPIR-V."""
    mergeable: bool = False
    """Other modules may define it too, as with templates and inline variables."""
    imported: bool = False
    printed: bool = False
    """`printf` takes it as a literal. Such an operand is no use: it gets a constant-space copy."""
    address_taken_in: str | None = None
    """A function that stores its address or makes it an integer; None if addresses are untraced."""
    obstacle: Reason | None = None
    """Set when the scanner met something it does not understand, or cannot rewrite."""
    holds_function: bool = False
    is_align_inferred: bool = False
    """The module states none. Only SPIR-V's scanner reports it."""
    movable: bool = True
    """False when another runtime allocates it, so a pack can hold only its address."""


ParameterKind = Literal["value", "by_value", "pointer", "opaque"]


class Parameter(NamedTuple):
    """A kernel parameter.

    `by_value` is an aggregate passed through a private pointer, and `size` is the aggregate's.
    `pointer` is in global or constant space. `opaque` is a local pointer, an image or the like.
    """

    kind: ParameterKind
    size: int
    align: int


class Function(NamedTuple):
    """A function with a body. `name` is unique in the module."""

    name: str
    parameter_count: int
    uses: frozenset[str] = frozenset()
    """Variables that its instructions name, directly or through constants."""
    calls: frozenset[str] = frozenset()
    """Functions with a body that it calls directly."""
    entry_names: tuple[str, ...] = ()
    """The names under which the host can launch it; empty unless it is a kernel."""
    parameters: tuple[Parameter, ...] = ()
    """Filled in for kernels only."""
    exported: bool = False
    fixed_signature: Reason | None = None
    """Set when it cannot take more parameters, as when it is variadic or its address is taken."""


class Facts(NamedTuple):
    """Everything the planner may know about a module."""

    pointer_size: int
    globals: Mapping[str, Global]
    functions: Mapping[str, Function]
    tables: Mapping[str, bytes]
    """The bytes of each variable for which `tables.is_table` holds. None is among `globals`."""
    stores_pointers: bool = False
    """Some global, constant or generic pointer is made an integer, or is stored anywhere but
    straight into a local variable of pointer type. So an address may outlive a launch."""
    stores_constant_pointers: bool = False
    """The same, for constant-space pointers alone."""


class Write(NamedTuple):
    """What a straight-line kernel puts in a variable: a value, or the start of another variable."""

    target: str
    offset: int
    size: int
    source: Image | str | None
    """None if it is undefined where an address could be."""


class Slot(NamedTuple):
    """How code finds a converted global: `offset` bytes past the pointer called `argument`."""

    argument: str
    offset: int = 0
    indirect: bool = False
    """The global is elsewhere, and its address is stored there."""


class Signature(NamedTuple):
    """A change to a function's parameters, and so to every call of it."""

    added: tuple[str, ...]
    """New trailing global-space pointers, each named by the `Slot.argument` it carries."""
    dropped: tuple[str, ...] = ()
    """Trailing pointers from an earlier lowering, which go. Each is a key of `Plan.slots`, and
    the function computes the old parameter's value from that slot on entry."""


class SnapshotField(NamedTuple):
    """One recorded argument. `label` is a user argument's index or an implicit one's name."""

    label: int | str
    kind: ParameterKind
    offset: int
    size: int


class Snapshot(NamedTuple):
    """On entry a kernel stores the 64-bit value 1 at the start of `record`, then its arguments."""

    record: str
    """The added parameter that points at the record."""
    fields: tuple[SnapshotField, ...]


class Plan(NamedTuple):
    """Instructions for a rewriter, which makes no decision of its own."""

    slots: Mapping[str, Slot]
    """Every converted global. Those that the module still defines are deleted from it."""
    removed: frozenset[str]
    """Variables to delete that no instruction uses, `printf` aside."""
    signatures: Mapping[str, Signature]
    """By function. A changed function that is not a kernel stops being exported, so that a
    later link fails instead of calling it with too few arguments."""
    tables: Mapping[str, bytes | int | None]
    """Exported constant-space variables to write, replacing any of the same name: bytes as an
    array of 8-bit integers, an int as a single one. None only deletes."""
    snapshots: Mapping[str, Snapshot]
    """By function."""

    @classmethod
    def for_tables(cls, tables: Mapping[str, bytes | int | None]) -> "Plan":
        return cls({}, frozenset(), {}, tables, {})


def align_up(offset: int, alignment: int) -> int:
    return -(-offset // alignment) * alignment
