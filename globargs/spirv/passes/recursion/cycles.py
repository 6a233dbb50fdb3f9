"""Which functions go into each loop, and what cannot."""

from collections.abc import Collection, Mapping, Sequence, Set

from globargs.model.target import Obstacle, Unrepairable
from globargs.spirv.binary import groups, op
from globargs.spirv.binary.enums import Scope
from globargs.spirv.binary.search import reachable
from globargs.spirv.ir.program import Program
from globargs.support.names import show

AS_LOOP = "rewrite it as a loop"

_COLLECTIVE = (
    *groups.SCOPED_GROUPS,
    *groups.INTEL_SUBGROUPS,
    *range(op.SubgroupBallotKHR, op.SubgroupReadInvocationKHR + 1),
    *range(op.GroupIMulKHR, op.GroupLogicalXorKHR + 1),
    *(op.GroupAsyncCopy, op.GroupWaitEvents),
)
_NO_FRAME = {
    op.VariableLengthArrayINTEL: ("an array of variable length", "give it a fixed length"),
    op.UntypedVariableKHR: ("untyped pointers", "translate it without SPV_KHR_untyped_pointers"),
}
_MOST_COPIED_WORDS = 4_000_000

Calls = Mapping[int, Collection[int]]


def refusal(program: Program, function: int, what: str, remedy: str) -> Unrepairable:
    name = program.outline.name(function)
    return Unrepairable(Obstacle(name, f"{show(name)} is recursive and {what}", remedy))


def callers_of(calls: Calls, called: Collection[int], ends: Collection[int] = ()) -> set[int]:
    """`called`, and all that lead to one of them without passing through one of `ends`."""
    callers: dict[int, list[int]] = {function: [] for function in calls}
    for function, callees in calls.items():
        for callee in callees:
            callers[callee].append(function)
    return reachable(called, lambda function: () if function in ends else callers[function])


def members(program: Program, live: Calls, cycles: Sequence[list[int]]) -> dict[int, Set[int]]:
    """By recursive function, its cycle and the functions through which that reaches a barrier."""
    if not cycles:
        return {}
    index, outline = program.index, program.outline

    def holders(positions: Sequence[int]) -> set[int]:
        return {outline.body_at(at).id for at in positions} & live.keys()

    barriers = index.code(op.ControlBarrier)
    narrow = [b.at for b in index.views(barriers) if program.number(b.execution) != Scope.WORKGROUP]
    collective = holders([*index.code(*_COLLECTIVE), *narrow])
    unsound, waiting = callers_of(live, collective), callers_of(live, holders(barriers))
    found: dict[int, Set[int]] = {}
    for cycle in cycles:
        if cycle[0] in unsound:
            holder = min(collective & set(cycle) or collective & outline.reached(cycle))
            what = f"reaches a warp or group operation in {show(outline.name(holder))}"
            remedy = "move that operation out of the recursion, where threads differ in depth"
            raise refusal(program, min(cycle), what, remedy)
        merged = reachable(cycle, lambda function: waiting.intersection(live[function]))
        for opcode, (what, remedy) in _NO_FRAME.items():
            if merged & holders(index.code(opcode)):
                raise refusal(program, min(cycle), f"has {what}", remedy)
        found |= dict.fromkeys(cycle, merged)
    return found


def check_size(program: Program, entries: Mapping[int, Set[int]]) -> None:
    """Each way into a cycle gets a copy of it."""
    bodies = program.outline.bodies
    words = sum(bodies[f].end - bodies[f].at for merged in entries.values() for f in merged)
    if words > _MOST_COPIED_WORDS:
        largest = max(entries, key=lambda entry: len(entries[entry]))
        what = "is in too large a cycle of calls, or one with too many ways in"
        raise refusal(program, largest, what, "enter the cycle through fewer of its functions")
