"""Dropping the promises about memory that a new pointer argument makes false.

Left in place, `memory(argmem: none)` and its relatives let the optimiser delete stores.
"""

import re

from globargs.llvm.index import Index

_GROUP = re.compile(r"\nattributes #(\d+) = \{ (.*) \}")
_REFERENCE = re.compile(r'"[^"]*"| #(\d+)')
_FALSIFIED = re.compile(
    r'("[^"]*")|(?<![\w-])(?:memory\([^)]*\)|argmemonly|inaccessiblememonly'
    r"|inaccessiblemem_or_argmemonly|readnone|speculatable)(?![\w-]) ?"
)
_UNREAD = re.compile(r'("[^"]*")| (?:readnone|writeonly|nocapture|captures\([^)]*\))(?= )')


def allow_reading(parameter: str) -> str:
    """A parameter, without the promises that recording its value would break."""
    return _UNREAD.sub(lambda found: found[1] or "", parameter)


class Groups:
    """Groups are shared between functions and calls, so those that change are cloned."""

    def __init__(self, index: Index) -> None:
        self._groups = {int(n): text for n, text in _GROUP.findall(index.text, index.tail_start)}
        self._next = max(self._groups, default=-1) + 1
        self._references: dict[int, str] = {}
        self.definitions: list[str] = []

    def weaken(self, text: str) -> str:
        """`text` is what follows the parameters of a function, or the arguments of a call."""
        return _REFERENCE.sub(self._reference, text) if "#" in text else text

    def _reference(self, match: re.Match[str]) -> str:
        if not match[1]:
            return match[0]
        number = int(match[1])
        if number not in self._references:
            original = self._groups.get(number, "")
            weakened = _FALSIFIED.sub(lambda found: found[1] or "", original).strip()
            self._references[number] = match[0] if weakened == original else self._clone(weakened)
        return self._references[number]

    def _clone(self, attributes: str) -> str:
        if not attributes:
            return ""
        self.definitions.append(f"attributes #{self._next} = {{ {attributes} }}")
        self._next += 1
        return f" #{self._next - 1}"
