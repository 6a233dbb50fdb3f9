"""Which functions each call through a pointer may reach, without making up recursion.

A function that calls through a pointer of its own signature would seem to call itself. So each
function on such a cycle gets a version for every set of callers that can be under way, and a
version leaves those callers out.
"""

import zlib
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from typing import Generic, TypeVar

from globargs.model import reasons
from globargs.model.tables import encode_name
from globargs.plan import callgraph
from globargs.support.errors import Error
from globargs.support.names import show

NUMBER_BITS = 30
_MOST_VERSIONS = 256

_F = TypeVar("_F", bound=Hashable)
Version = tuple[_F, frozenset[_F]]
"""A function, and what is under way when it runs. That is nothing for the function as written."""


# A named tuple cannot be generic before Python 3.11.
class Calls(Generic[_F]):
    def __init__(self, direct: Collection[_F], sites: Sequence[Collection[_F]]) -> None:
        self.direct = direct
        self.sites = sites
        """For each call through a pointer, the functions that fit it."""


class Body(Generic[_F]):
    def __init__(
        self, direct: Mapping[_F, Version[_F]], sites: Sequence[Mapping[_F, Version[_F]]]
    ) -> None:
        self.direct = direct
        self.sites = sites


def numbers(names: Iterable[str]) -> dict[str, int]:
    """What stands for each function's address.

    It depends on the name, so that a pointer from another module matches nothing. It is even,
    because an odd pointer to a member function means a virtual one.
    """
    given: dict[int, str] = {}
    for name in sorted(names):
        number = zlib.crc32(encode_name(name)) % (1 << NUMBER_BITS - 1) & ~1 or 2
        while number in given:
            number += 2
        given[number] = name
    return {name: number for number, name in given.items()}


def plan(
    functions: Mapping[_F, Calls[_F]], names: Mapping[_F, str], warnings: list[str]
) -> dict[Version[_F], Body[_F]]:
    """Every function as written, and the further versions that they need."""
    targets = {target for calls in functions.values() for site in calls.sites for target in site}
    graph = {f: {*c.direct, *(t for site in c.sites for t in site)} for f, c in functions.items()}
    direct = callgraph.cycles({f: calls.direct for f, calls in functions.items()})
    recursive = {function for cycle in direct for function in cycle}
    # Plain recursion stays as it is, for the final check to refuse.
    cycles = [cycle for cycle in callgraph.cycles(graph) if recursive.isdisjoint(cycle)]
    homes = {function: number for number, cycle in enumerate(cycles) for function in cycle}
    warnings += [_warning(min(names[f] for f in cycle if f in targets)) for cycle in cycles]

    def body(function: _F, callers: frozenset[_F]) -> Body[_F]:
        home = homes.get(function)
        active = frozenset[_F]() if home is None else callers | {function} & targets

        def version(callee: _F) -> Version[_F]:
            return callee, active - {callee} if homes.get(callee) == home else frozenset()

        calls = functions[function]
        sites = [{t: version(t) for t in site if t not in active} for site in calls.sites]
        return Body({callee: version(callee) for callee in calls.direct}, sites)

    bodies: dict[Version[_F], Body[_F]] = {}
    pending = [(function, frozenset[_F]()) for function in functions]
    for wanted in pending:
        if wanted not in bodies:
            bodies[wanted] = made = body(*wanted)
            pending += [v for calls in (made.direct, *made.sites) for v in calls.values()]
        if len(bodies) > len(functions) + _MOST_VERSIONS * len(cycles):
            raise Error(
                f"{show(names[wanted[0]])} is one of too many functions that can all call each "
                "other through pointers, and rusticl has no recursion",
                reasons.CALL_DIRECTLY,
            )
    return bodies


def _warning(name: str) -> str:
    return (
        f"{show(name)} fits a call through a pointer that it leads to itself; should that pointer "
        "ever name a function that is already running, the call will do nothing"
    )
