"""Making one loop out of the tangle of jumps that calls and returns have become.

Each backward jump goes through the top of the loop, with a number for where it leads. So every
thread of a warp gets ahead in each turn, whatever its depth, and Mesa sees a loop with one way in.

A thread that comes to a barrier leaves that loop for one around it. There it meets the rest of its
warp, however many turns they took, and they pass the barrier together.
"""

from collections.abc import Mapping, Sequence, Set

from globargs.spirv.binary import op
from globargs.spirv.binary.enums import Scope
from globargs.spirv.ir.builder import Builder
from globargs.spirv.ir.flow import Graph
from globargs.spirv.ir.promote import promote

_ACQUIRE_RELEASE_ALL_MEMORY = 0x308


Edge = tuple[int, int]


def close(
    code: Builder,
    way_in: Edge,
    needs: Mapping[int, Set[int]],
    own_edges: Set[Edge],
    waits: Set[int],
) -> None:
    """`needs` has the slots that matter at each block. `waits` are the blocks after a barrier."""
    editor, graph = code.editor, Graph(code.function)
    ranks = {label: rank for rank, label in enumerate(graph.order)}
    jumps = [
        (source, target)
        for source in graph.order
        for target in graph.successors[source]
        if target in waits or (ranks[target] <= ranks[source] and (source, target) not in own_edges)
    ]
    before, first = way_in
    targets = list(dict.fromkeys([first, *(target for _, target in jumps)]))
    carried = set[int]().union(*(needs[target] for target in targets))
    state = code.variable(editor.integer_type(32))
    outer, top, again, barrier = editor.new_ids(4)

    def divert(source: int, target: int, way: int) -> None:
        code.start(editor.new_id())
        graph.blocks[source].instructions[-1].rename({target: code.block.id})
        # Otherwise a stale value would take up a register all the way round.
        for slot in sorted(carried - needs[target]):
            held = code.program.pointee(code.program.type_of(slot))
            code.do(op.Store, slot, code.program.constant(op.Undef, held))
        code.do(op.Store, state, editor.integer(32, targets.index(target)))
        code.do(op.Branch, way)

    divert(before, first, outer)
    for source, target in jumps:
        divert(source, target, barrier if target in waits else again)
    code.start(barrier)
    block = editor.integer(32, Scope.WORKGROUP)
    code.do(op.ControlBarrier, block, block, editor.integer(32, _ACQUIRE_RELEASE_ALL_MEMORY))
    code.do(op.Branch, outer)
    for label in outer, again:
        code.start(label)
        code.do(op.Branch, top)
    code.start(top)
    jump_by_number(code, code.load(state), targets)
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
