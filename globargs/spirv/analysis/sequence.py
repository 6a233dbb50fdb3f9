"""An order of a function's blocks in which threads that part can meet again."""

import math
from collections import defaultdict

from globargs.spirv.binary.search import reachable
from globargs.spirv.ir.code import Function
from globargs.spirv.ir.flow import Graph

Key = tuple[float, ...]


class Sequence:
    """A block comes after all that leads to it, and a whole loop before what follows it."""

    def __init__(self, function: Function) -> None:
        self._graph = graph = Graph(function)
        self._rank = {label: place for place, label in enumerate(graph.order)}
        self.loops: dict[int, list[int]] = defaultdict(list)
        """By block, the top of each loop that it is in, from the outside in."""
        self.has_side_entrance = False
        for top in graph.order:
            if body := self._body(top):
                self.has_side_entrance |= graph.entry in body
                for label in body:
                    self.loops[label].append(top)
        self.blocks = [graph.blocks[label] for label in sorted(graph.order, key=self.key)]
        """Those that can be reached."""

    def _body(self, top: int) -> set[int]:
        def sources(label: int) -> list[int]:
            return [each for each in self._graph.predecessors[label] if each in self._rank]

        ends = [label for label in sources(top) if self._rank[label] >= self._rank[top]]
        return reachable(ends, lambda label: () if label == top else sources(label))

    def key(self, label: int) -> Key:
        return tuple(self._rank[each] for each in (*self.loops[label], label))

    def key_of_end(self, top: int) -> Key:
        """Of the place where a loop goes round."""
        return (*self.key(top)[:-1], math.inf)

    def leads_to(self, first: int, second: int) -> bool:
        """Without going round a loop that both are in."""
        shared = set(self.loops[first]) & set(self.loops[second])
        onwards = self._graph.successors
        return second in reachable([first], lambda label: set(onwards[label]) - shared)
