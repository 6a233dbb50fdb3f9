"""Finding the uses of a few values without reading a whole function, and following links."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import TypeVar

from globargs.spirv.binary.index import Index

# A search meets one word in 256 by chance, so by now reading every word costs as much.
_MOST_SEARCHES = 256

Node = TypeVar("Node")


def reachable(roots: Iterable[Node], following: Callable[[Node], Iterable[Node]]) -> set[Node]:
    """`roots`, and all that follows from them in any number of steps."""
    found = set(roots)
    pending = list(found)
    while pending:
        fresh = set(following(pending.pop())) - found
        found |= fresh
        pending += fresh
    return found


class Search:
    def __init__(self, index: Index, start: int, end: int) -> None:
        self._index = index
        self._start = start
        self._end = end
        self._searches_left = _MOST_SEARCHES
        self._positions: defaultdict[int, list[int]] = defaultdict(list)

    def uses(self, definition: int) -> list[tuple[int, int]]:
        """(instruction, position) of each other word that equals an instruction's result.

        That is every use of the result, and any literal that happens to have the same value.
        """
        index, words, end = self._index, self._index.words, self._end
        result = words[definition + 2]
        if not self._searches_left:
            if not self._positions:
                for position in range(self._start, end):
                    self._positions[words[position]].append(position)
            return [(index.holder(p), p) for p in self._positions[result] if p != definition + 2]
        self._searches_left -= 1
        found = []
        find, low, position = index.low_bytes.find, result & 255, self._start
        while (position := find(low, position + 1, end)) >= 0:
            if words[position] == result and position != definition + 2:
                found.append((index.holder(position), position))
        return found
