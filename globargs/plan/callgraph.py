"""Walks over the call graph. None recurses, so a chain of calls may be any depth."""

from collections import deque
from collections.abc import Iterable, Iterator, Mapping

from globargs.model.facts import Function


def callees_first(functions: Mapping[str, Function], roots: Iterable[str]) -> list[str]:
    """The functions that `roots` reach, each after its callees except within a cycle."""
    order = []
    seen = set()
    stack: list[tuple[str | None, Iterator[str]]] = [(None, iter(roots))]
    while stack:
        name, pending = stack[-1]
        for callee in pending:
            if callee not in seen:
                seen.add(callee)
                stack.append((callee, iter(sorted(functions[callee].calls))))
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


def find_recursion(functions: Mapping[str, Function]) -> str | None:
    """A function that a kernel reaches and that can call itself."""
    kernels = [name for name, function in functions.items() if function.entry_names]
    finished: set[str] = set()
    for name in callees_first(functions, kernels):
        if not functions[name].calls <= finished:
            return name
        finished.add(name)
    return None
