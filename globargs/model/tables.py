"""Names and encodings of the tables that a lowered module carries. See docs/format.md."""

from collections.abc import Iterable, Mapping, Sequence

from globargs.support.errors import Error

ARGUMENTS_PREFIX = "__chip_gvararg_"
MANIFEST_PREFIX = "__globargs_manifest_"
SPILLED_PREFIX = "__chip_spilled_args_"
NO_INDIRECT_ACCESS = "__chip_module_has_no_IGBAs"

CONSTRUCTOR = "__globargs_construct"
"""The kernel that runs a module's constructors."""
DISPATCH_PREFIX = "__globargs_call_"
"""With a number: a function that stands for a call through a pointer."""
ALIAS_PREFIX = "__globargs_same_"
"""With a number, a dot and a name after it: a variable that stands for the one of that name."""

IN_NAME = "="
"""After this, the name of a piece of the manifest holds that piece, in base 64."""

MAX_ELEMENTS = 65532
"""The most that one SPIR-V composite constant can hold."""
_HELPER_PREFIXES = ("__globargs_", "__chip_var_", "__chip_reset_non_symbols")


def users_kernels(symbols: Iterable[str]) -> list[str]:
    """Without the helpers that tools added."""
    return sorted(symbol for symbol in symbols if not symbol.startswith(_HELPER_PREFIXES))


def is_table(name: str) -> bool:
    """Whether a variable is read by a runtime and not by kernels."""
    prefixes = (ARGUMENTS_PREFIX, MANIFEST_PREFIX, SPILLED_PREFIX)
    return name.startswith(prefixes) or name == NO_INDIRECT_ACCESS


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
