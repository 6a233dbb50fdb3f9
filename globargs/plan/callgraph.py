"""Walks over the call graph. None recurses, so a chain of calls may be any depth."""

from collections import deque
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import TypeVar

from globargs.model.facts import Function
from globargs.support import nesting
from globargs.support.nesting import Nested

_Node = TypeVar("_Node")
_Key = TypeVar("_Key", str, int)


def callees_first(functions: Mapping[str, Function], roots: Iterable[str]) -> list[str]:
    """The functions that `roots` reach, each after its callees except within a cycle."""
    return in_callee_order({name: function.calls for name, function in functions.items()}, roots)


def in_callee_order(callees: Mapping[_Key, Collection[_Key]], roots: Iterable[_Key]) -> list[_Key]:
    order = []
    seen = set()
    stack: list[tuple[_Key | None, Iterator[_Key]]] = [(None, iter(roots))]
    while stack:
        name, pending = stack[-1]
        for callee in pending:
            if callee not in seen:
                seen.add(callee)
                stack.append((callee, iter(sorted(callees[callee]))))
                break
        else:
            stack.pop()
            if name is not None:
                order.append(name)
    return order


def propagate(functions: Mapping[str, Function], own: Mapping[str, int]) -> dict[str, int]:
    """For each function, its own bit set joined with those of everything it reaches."""
    reach = dict(own)
    callers: dict[str, list[str]] = {name: [] for name in functions}
    for name, function in functions.items():
        for callee in function.calls:
            callers[callee].append(name)
    queue = deque(callees_first(functions, functions))
    queued = set(queue)
    while queue:
        name = queue.popleft()
        queued.remove(name)
        for caller in callers[name]:
            joined = reach[caller] | reach[name]
            if joined != reach[caller]:
                reach[caller] = joined
                if caller not in queued:
                    queued.add(caller)
                    queue.append(caller)
    return reach


def cycles(callees: Mapping[_Node, Collection[_Node]]) -> list[list[_Node]]:
    """Each largest group of functions that can all call each other, or one that calls itself."""
    found = []
    rank: dict[_Node, int] = {}
    lowest: dict[_Node, int] = {}
    open_nodes: list[_Node] = []

    def visit(node: _Node) -> Nested[None]:
        start = len(open_nodes)
        rank[node] = lowest[node] = len(rank)
        open_nodes.append(node)
        for callee in callees[node]:
            if callee not in rank:
                yield visit(callee)
            lowest[node] = min(lowest[node], lowest[callee])
        if lowest[node] == rank[node]:
            group, open_nodes[start:] = open_nodes[start:], []
            lowest.update(dict.fromkeys(group, len(callees)))
            if len(group) > 1 or node in callees[node]:
                found.append(group)

    for node in callees:
        if node not in rank:
            nesting.run(visit(node))
    return found
