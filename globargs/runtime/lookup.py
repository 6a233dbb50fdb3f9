"""Finding a symbol by the name that a person would write."""

from collections.abc import Iterable
from functools import cached_property

from globargs.runtime.errors import AmbiguousName, UnknownName
from globargs.support import names

_MOST_LISTED = 8


class Symbols:
    """`kind` is what messages call them."""

    def __init__(self, kind: str, symbols: Iterable[str]) -> None:
        self._kind = kind
        self.mangled = dict.fromkeys(sorted(symbols))

    def find(self, name: str) -> str:
        if name in self.mangled:
            return name
        found = self._by_spelling.get(name, [])
        asked = repr(name)
        if not found:
            listed = ", ".join(map(names.show, list(self.mangled)[:_MOST_LISTED])) or "none"
            more = "..." if len(self.mangled) > _MOST_LISTED else ""
            raise UnknownName(f"no {self._kind} is named {asked}", f"the module has {listed}{more}")
        if len(found) > 1:
            choices = ", ".join(f"{symbol!r} for {names.show(symbol)}" for symbol in found)
            raise AmbiguousName(f"{len(found)} {self._kind}s are named {asked}", f"use {choices}")
        return found[0]

    @cached_property
    def _by_spelling(self) -> dict[str, list[str]]:
        index: dict[str, list[str]] = {}
        for symbol in self.mangled:
            for spelling in _spellings(symbol):
                index.setdefault(spelling, []).append(symbol)
        return index


def _spellings(symbol: str) -> set[str]:
    """`void fill<int>(int*)` is also `fill<int>`."""
    # LLVM makes a name unique with a suffix such as `.1`, which the demangler does not know.
    full = names.demangle(symbol.partition(".")[0]) if symbol.startswith("_Z") else symbol
    spellings = {full, names.demangle(symbol)}
    if full.endswith(")"):
        depth = 0
        for position in reversed(range(len(full))):
            depth += (full[position] == ")") - (full[position] == "(")
            if not depth:
                spellings.add(full[:position].removeprefix("void "))
                break
    return spellings
