"""Names and encodings of the tables that a lowered module carries. See docs/format.md."""

from collections.abc import Iterable, Mapping, Sequence

from globargs.model import chipstar
from globargs.model.facts import Facts
from globargs.support.errors import Error

ARGUMENTS_PREFIX = chipstar.ARGUMENTS
MANIFEST_PREFIX = "__globargs_manifest_"

CONSTRUCTOR = "__globargs_construct"
"""The kernel that runs a module's constructors."""
DISPATCH_PREFIX = "__globargs_call_"
"""With a number: a function that stands for a call through a pointer."""
OVERFLOW_FLAG = "__globargs_overflowed"
"""A global that the layer watches, to end the program once it is set."""
LIST_PREFIX = "__globargs_list_"
"""With a number: a function that stands for a recursive one, and works through a list."""
ABORT_IF = "__globargs_abort_if"
"""A function that ends a chipStar program, unless its first argument is 0."""
ALIAS_PREFIX = "__globargs_same_"
"""With a number, a dot and a name after it: a variable that stands for the one of that name."""

IN_NAME = "="
"""After this, the name of a piece of the manifest holds that piece, in base 64."""

MAX_ELEMENTS = 65532
"""The most that one SPIR-V composite constant can hold."""
_HELPER_PREFIXES = ("__globargs_", chipstar.HOLDER, chipstar.RESET)


def users_kernels(symbols: Iterable[str]) -> list[str]:
    """Without the helpers that tools added."""
    return sorted(symbol for symbol in symbols if not symbol.startswith(_HELPER_PREFIXES))


def is_table(name: str) -> bool:
    """Whether a variable is read by a runtime and not by kernels."""
    prefixes = (ARGUMENTS_PREFIX, MANIFEST_PREFIX, chipstar.SPILLED_ARGUMENTS)
    return name.startswith(prefixes) or name == chipstar.NO_INDIRECT_ACCESS


def is_for_chipstar(facts: Facts) -> bool:
    """Whether a module has been through chipStar's passes, or was lowered for its runtime."""
    entries = (entry for function in facts.functions.values() for entry in function.entry_names)
    if any(entry.startswith(chipstar.HELPERS) for entry in entries):
        return True
    has_manifest = any(name.startswith(MANIFEST_PREFIX) for name in facts.tables)
    return chipstar.NO_INDIRECT_ACCESS in facts.tables or (bool(facts.tables) and not has_manifest)


def encode_name(name: str) -> bytes:
    return name.encode("utf-8", "surrogateescape")


def decode_name(raw: bytes) -> str:
    """Symbols are bytes. Those that are not UTF-8 survive the round trip too."""
    return raw.decode("utf-8", "surrogateescape")


def encode_arguments(kernel: str, names: Sequence[str]) -> dict[str, bytes]:
    return {ARGUMENTS_PREFIX + kernel: encode_name("\0".join([*names, ""]))}


def decode_arguments(tables: Mapping[str, bytes]) -> dict[str, tuple[str, ...]]:
    """By kernel, the globals that its last parameters stand for."""
    arguments = {}
    for table, data in tables.items():
        if table.startswith(ARGUMENTS_PREFIX):
            *names, rest = data.split(b"\0")
            if rest or not all(names):
                raise Error(
                    f"{table!r} is not a list of NUL-terminated names",
                    "rename it if it is your own variable, or else rebuild the module",
                )
            arguments[table.removeprefix(ARGUMENTS_PREFIX)] = tuple(map(decode_name, names))
    return arguments
