"""Making one loop out of the tangle of jumps that calls and returns have become.

Each backward jump goes through the end of the loop, with a number for where it leads. So every
thread of a warp gets ahead in each turn, whatever its depth. The ways out go there too, since a
loop with one way in and one way out is by far the cheapest on a card.

A thread that comes to a barrier leaves that loop for one around it. There it meets the rest of its
warp, however many turns they took, and they pass the barrier together.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence, Set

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
    # Where all jumps lead to one block, there is nothing to share.
    cargo = _Cargo(slots, slots.needs(graph) if staying > 1 else defaultdict(set))
    landings = [cargo.unload(target) for target in targets]
    numbers = {target: number for number, target in enumerate(targets)}
    state = code.variable(editor.integer_type(32))
    outer, top, end, paused, barrier, out = editor.new_ids(6)

    def divert(source: int, target: int, way: int) -> None:
        code.start(editor.new_id())
        graph.blocks[source].instructions[-1].rename({target: code.block.id})
        cargo.load(target, clears=target not in exits)
        code.do(op.Store, state, editor.integer(32, numbers[target]))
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
    jump_by_number(code, code.load(state), landings[:staying])
    fork(end, running, top, paused if running < staying else out)
    fork(paused, staying, barrier, out)
    code.start(barrier)
    block = editor.integer(32, Scope.WORKGROUP)
    code.do(op.ControlBarrier, block, block, editor.integer(32, _ACQUIRE_RELEASE_ALL_MEMORY))
    code.do(op.Branch, outer)
    code.start(out)
    jump_by_number(code, code.load(state), landings[staying:], staying)
    simplify.drop_unreachable(code.function)
    promote(code.program, code.function, [code.program.definition(state)])


class _Cargo:
    """What a jump takes round the loop goes in slots that all jumps share.

    So it takes as many registers as the largest load does, and not as all of them together.
    """

    def __init__(self, slots: Slots, needs: Mapping[int, Set[int]]) -> None:
        self._slots, self._code, self._needs = slots, slots.code, needs
        self._holds: defaultdict[int, list[int]] = defaultdict(list)
        """By type, the shared slots."""
        self._places: dict[int, dict[int, int]] = {}
        """By target and shared slot, the slot whose value that holds."""

    def unload(self, target: int) -> int:
        """Gives a new block that does so, and goes on to the target."""
        code, used = self._code, Counter[int]()
        code.start(code.editor.new_id())
        self._places[target] = {}
        for slot in sorted(self._needs[target]):
            held = code.program.pointee(code.program.type_of(slot))
            if used[held] == len(self._holds[held]):
                self._holds[held].append(self._slots.new(held))
            shared = self._holds[held][used[held]]
            used[held] += 1
            self._places[target][shared] = slot
            code.do(op.Store, slot, code.load(shared))
        code.do(op.Branch, target)
        return code.block.id

    def load(self, target: int, *, clears: bool) -> None:
        """A stale value that is not cleared is moved from register to register all the way."""
        code = self._code
        for held, holds in self._holds.items():
            for shared in holds:
                if slot := self._places[target].get(shared):
                    code.do(op.Store, shared, code.load(slot))
                elif clears:
                    code.do(op.Store, shared, code.program.constant(op.Undef, held))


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
