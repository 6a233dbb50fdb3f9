"""Making one loop out of the tangle of jumps that calls and returns have become.

Each backward jump goes through the end of the loop, with a number for where it leads. So every
thread of a warp gets ahead in each turn, whatever its depth. The ways out go there too, since a
loop with one way in and one way out is by far the cheapest on a card.

A thread that comes to a barrier leaves that loop for one around it. There it meets the rest of its
warp, however many turns they took, and they pass the barrier together.
"""

from collections.abc import Sequence, Set

from globargs.spirv.binary import op
from globargs.spirv.binary.enums import Scope
from globargs.spirv.binary.search import reachable
from globargs.spirv.ir import simplify
from globargs.spirv.ir.builder import Builder
from globargs.spirv.ir.flow import Graph
from globargs.spirv.ir.promote import promote
from globargs.spirv.passes.recursion.slots import Slots

_ACQUIRE_RELEASE_ALL_MEMORY = 0x308

Edge = tuple[int, int]


def close(slots: Slots, first: int, own_edges: Set[Edge], waits: Set[int], exits: Set[int]) -> None:
    """The loop begins at `first`. `waits` are the blocks after a barrier."""
    code, editor, graph = slots.code, slots.code.editor, Graph(slots.code.function)
    inside = reachable([first], lambda label: set(graph.successors[label]) - exits)
    ranks = {label: rank for rank, label in enumerate(graph.order)}
    pauses = waits | exits
    jumps = [
        (source, target)
        for source in sorted(inside, key=ranks.__getitem__)
        for target in graph.successors[source]
        if target in pauses
        or (ranks[target] <= ranks[source] and (source, target) not in own_edges)
    ]
    wanted = dict.fromkeys([first, *(target for _, target in jumps)])
    targets = sorted(wanted, key=lambda label: (label in exits, label in waits))
    running, staying = len(wanted.keys() - pauses), len(wanted.keys() - exits)
    needs = slots.needs(graph)
    carried = set[int]().union(*(needs[target] for target in targets))
    state = code.variable(editor.integer_type(32))
    outer, top, end, paused, barrier, out = editor.new_ids(6)

    def divert(source: int, target: int, way: int) -> None:
        code.start(editor.new_id())
        graph.blocks[source].instructions[-1].rename({target: code.block.id})
        # Otherwise a stale value would be moved from register to register all the way round.
        for slot in () if target in exits else sorted(carried - needs[target]):
            held = code.program.pointee(code.program.type_of(slot))
            code.do(op.Store, slot, code.program.constant(op.Undef, held))
        code.do(op.Store, state, editor.integer(32, targets.index(target)))
        code.do(op.Branch, way)

    def fork(label: int, count: int, below: int, otherwise: int) -> None:
        code.start(label)
        is_below = code.compare(op.ULessThan, code.load(state), editor.integer(32, count))
        code.do(op.BranchConditional, is_below, below, otherwise)

    for source in set(graph.predecessors[first]).intersection(graph.order) - inside:
        divert(source, first, outer)
    for source, target in jumps:
        divert(source, target, end)
    code.start(outer)
    code.do(op.Branch, top)
    code.start(top)
    jump_by_number(code, code.load(state), targets[:staying])
    fork(end, running, top, paused if running < staying else out)
    fork(paused, staying, barrier, out)
    code.start(barrier)
    block = editor.integer(32, Scope.WORKGROUP)
    code.do(op.ControlBarrier, block, block, editor.integer(32, _ACQUIRE_RELEASE_ALL_MEMORY))
    code.do(op.Branch, outer)
    code.start(out)
    jump_by_number(code, code.load(state), targets[staying:], staying)
    simplify.drop_unreachable(code.function)
    promote(code.program, code.function, [code.program.definition(state)])


def jump_by_number(code: Builder, number: int, labels: Sequence[int], first: int = 0) -> None:
    """By halves, since llvmpipe ignores conditions that nest more than 80 deep."""
    if len(labels) == 1:
        code.do(op.Branch, labels[0])
        return
    half, (low, high) = len(labels) // 2, code.editor.new_ids(2)
    is_low = code.compare(op.ULessThan, number, code.like(number, first + half))
    code.do(op.BranchConditional, is_low, low, high)
    code.start(low)
    jump_by_number(code, number, labels[:half], first)
    code.start(high)
    jump_by_number(code, number, labels[half:], first + half)
