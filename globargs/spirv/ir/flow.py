"""A function's control-flow graph, and who dominates whom."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property

from globargs.spirv.ir.code import Block, Function

EXIT = 0
"""Follows every block that has no successor."""

Edges = Mapping[int, Sequence[int]]


class Graph:
    def __init__(
        self, function: Function, successors: Callable[[Block], list[int]] = Block.successors
    ) -> None:
        self.entry = function.blocks[0].id
        self.blocks = {block.id: block for block in function.blocks}
        self.successors = {block.id: successors(block) for block in function.blocks}
        self.predecessors = _reversed(self.successors)

    @cached_property
    def order(self) -> list[int]:
        """The blocks that can be reached, each before its successors except along back edges."""
        return _reverse_postorder(self.successors, self.entry)

    @cached_property
    def dominators(self) -> dict[int, int]:
        """Each reachable block's immediate dominator. The entry is its own."""
        return _immediate_dominators(self.order, self.predecessors)

    @cached_property
    def post_dominators(self) -> dict[int, int]:
        """The same from `EXIT` backwards. A block that never gets there is left out."""
        ends = [label for label, following in self.successors.items() if not following]
        order = _reverse_postorder({**self.predecessors, EXIT: ends}, EXIT)
        onwards = {label: following or [EXIT] for label, following in self.successors.items()}
        return _immediate_dominators(order, onwards)


def put_in_order(function: Function) -> Graph:
    """Puts each block after those that dominate it."""
    graph = Graph(function)
    unreachable = [block for block in function.blocks if block.id not in graph.dominators]
    function.blocks = [graph.blocks[label] for label in graph.order] + unreachable
    return graph


def dominators_of(successors: Edges, entry: int) -> dict[int, int]:
    """As `Graph.dominators`, for a function that is not decoded."""
    return _immediate_dominators(_reverse_postorder(successors, entry), _reversed(successors))


def _reversed(edges: Edges) -> dict[int, list[int]]:
    sources: dict[int, list[int]] = {label: [] for label in edges}
    for label, following in edges.items():
        for successor in following:
            sources[successor].append(label)
    return sources


def _reverse_postorder(edges: Edges, root: int) -> list[int]:
    order, seen = [], {root}
    stack: list[tuple[int, Iterator[int]]] = [(root, reversed(edges[root]))]
    while stack:
        for following in stack[-1][1]:
            if following not in seen:
                seen.add(following)
                stack.append((following, reversed(edges[following])))
                break
        else:
            order.append(stack.pop()[0])
    return order[::-1]


def _immediate_dominators(order: Sequence[int], incoming: Edges) -> dict[int, int]:
    rank = {label: position for position, label in enumerate(order)}
    parent = {order[0]: order[0]}
    changed = True
    while changed:
        changed = False
        for label in order[1:]:
            common, *others = (source for source in incoming[label] if source in parent)
            for other in others:
                while common != other:
                    if rank[common] > rank[other]:
                        common = parent[common]
                    else:
                        other = parent[other]
            changed |= parent.get(label) != common
            parent[label] = common
    return parent
