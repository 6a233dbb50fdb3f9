"""Showing symbols to people."""

from collections.abc import Callable, Iterable
from functools import cache

# The demangler's time and output can grow much faster than its input.
_LONGEST_DEMANGLED = 512


@cache
def demangle(symbol: str) -> str:
    """The C++ name of a symbol; the symbol itself if it has none or there is no C++ library."""
    if not (symbol.startswith("_Z") and symbol.isascii() and len(symbol) <= _LONGEST_DEMANGLED):
        return symbol
    return _demangler()(symbol)


@cache
def _demangler() -> Callable[[str], str]:
    import ctypes

    try:
        function = ctypes.CDLL("libstdc++.so.6")["__cxa_demangle"]
    except (OSError, AttributeError):
        return str
    function.restype = ctypes.c_void_p
    function.argtypes = [ctypes.c_char_p, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_void_p]
    free = ctypes.CDLL(None).free
    free.argtypes = [ctypes.c_void_p]

    def call(symbol: str) -> str:
        address = function(symbol.encode(), None, None, None)
        if not address:
            return symbol
        text = ctypes.string_at(address).decode("ascii", "replace")
        free(address)
        return text

    return call


def with_symbols(wanted: frozenset[str], symbols: Iterable[str]) -> frozenset[str]:
    """`wanted`, and those of `symbols` whose demangled name is in it."""
    return (
        wanted | {symbol for symbol in symbols if demangle(symbol) in wanted} if wanted else wanted
    )


def printable(text: str) -> str:
    """Text from a module, made unable to move a terminal's cursor or start a new line."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def show(symbol: str) -> str:
    return f"'{printable(demangle(symbol))}'"


def unused(name: str, is_taken: Callable[[str], bool]) -> str:
    """`name`, or the first of `name.1`, `name.2`... that is free."""
    candidate, number = name, 0
    while is_taken(candidate):
        number += 1
        candidate = f"{name}.{number}"
    return candidate
