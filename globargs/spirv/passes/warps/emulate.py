"""Subgroup operations for a warp of any width, through local memory."""

from collections.abc import Callable, Iterable
from functools import partial

from globargs.spirv.analysis import collectives
from globargs.spirv.analysis.collectives import ARITHMETIC, BROADCASTS, EXCLUSIVE, EXTREMES, VOTES
from globargs.spirv.binary import groups, op
from globargs.spirv.binary.enums import BuiltIn, Scope
from globargs.spirv.binary.named import Operands
from globargs.spirv.ir.builder import Builder
from globargs.spirv.ir.code import Instruction
from globargs.spirv.ir.numbers import Number
from globargs.spirv.ir.program import Program
from globargs.spirv.passes import idioms
from globargs.spirv.passes.exchange import MOST_ITEMS, Exchange, barrier

MOST_LANES = 64
_WIDTH_BUILT_INS = range(BuiltIn.SUBGROUP_SIZE, BuiltIn.SUBGROUP_LOCAL_ID + 1)
_LANE_MASKS = range(4416, 4421)
# How the lane to read follows from the own one and the last operand.
_SHUFFLES = {
    **dict.fromkeys((op.GroupNonUniformShuffle, op.SubgroupShuffleINTEL, *BROADCASTS), None),
    **dict.fromkeys((op.GroupNonUniformShuffleXor, op.SubgroupShuffleXorINTEL), op.BitwiseXor),
    op.GroupNonUniformShuffleUp: op.ISub,
    op.GroupNonUniformShuffleDown: op.IAdd,
}
_SLIDES = (op.SubgroupShuffleUpINTEL, op.SubgroupShuffleDownINTEL)
"""These read on into a second value, where the first ends."""
_OTHERS = (op.GroupNonUniformBallot, op.GroupNonUniformBroadcastFirst, op.ControlBarrier)


def depends_on_width(program: Program, each: Instruction) -> bool:
    if each.opcode == op.Load:
        return program.index.built_ins.get(each.pointer) in (*_WIDTH_BUILT_INS, *_LANE_MASKS)
    if each.opcode in (*groups.SCOPED_GROUPS, op.ControlBarrier):
        return program.number(each.execution) == Scope.SUBGROUP
    return each.opcode in groups.INTEL_SUBGROUPS


def is_supported(program: Program, each: Instruction) -> bool:
    if each.opcode == op.Load:
        return program.index.built_ins.get(each.pointer) in _WIDTH_BUILT_INS
    if each.opcode in ARITHMETIC or each.opcode in EXTREMES:
        return each.operation <= EXCLUSIVE
    return each.opcode in (*_SHUFFLES, *_SLIDES, *VOTES, *_OTHERS)


def exchange_for(program: Program, uses: Iterable[Instruction]) -> Exchange:
    """A slot for each work-item, as wide as the kernel needs."""
    widths = [program.bits(program.scalar_type(each.type)) for each in uses if each.type]
    return Exchange(program, max(widths, default=0), MOST_ITEMS)


class Warp:
    def __init__(self, code: Builder, width: int, exchange: Exchange) -> None:
        self._code = code
        self._exchange = exchange
        self._item = idioms.linear_id(code)
        self._width = self._item.like(width)
        x, y, z = (Number(code, code.built_in(BuiltIn.WORKGROUP_SIZE, axis)) for axis in range(3))
        self._items = (x * y * z).resized(32)
        self._first = self._item // width * width
        self._lane = self._item - self._first
        self._lanes = (self._items - self._first).at_most(width)

    def build(self, each: Instruction) -> int:
        code, opcode = self._code, each.opcode
        if opcode == op.Load:
            which = code.program.index.built_ins[each.pointer]
            return code.cast(op.UConvert, each.type, self._built_in(which).id)
        if opcode == op.ControlBarrier:
            barrier(code)
            return 0
        if opcode == op.GroupNonUniformBallot:
            return self._sharing(each.predicate, lambda _: self._ballot(each.type))
        if opcode in _SLIDES:
            other = each.previous if opcode == op.SubgroupShuffleUpINTEL else each.next
            return code.by_component(each.type, partial(self._slide, each), each.current, other)
        if opcode == op.GroupNonUniformBroadcastFirst:
            build = partial(self._shuffle, self._lane.like(0))
        elif opcode in _SHUFFLES:
            lane = Number(code, *each.after(Operands.value)).resized(32)
            if step := _SHUFFLES[opcode]:
                lane = Number(code, code.compute(step, self._lane.id, lane.id))
            build = partial(self._shuffle, lane)
        else:
            build = partial(self._gather, each)
        return code.by_component(
            each.type, build, each.predicate if opcode in VOTES else each.value
        )

    def _built_in(self, which: int) -> Number:
        if which in (BuiltIn.NUM_SUBGROUPS, BuiltIn.NUM_ENQUEUED_SUBGROUPS):
            return (self._items - 1) // self._width + 1
        if which == BuiltIn.SUBGROUP_ID:
            return self._item // self._width
        if which == BuiltIn.SUBGROUP_LOCAL_ID:
            return self._lane
        return self._lanes if which == BuiltIn.SUBGROUP_SIZE else self._width

    def _sharing(self, value: int, build: Callable[[int], int]) -> int:
        """`build` gets the value's type, and may read every lane's value."""
        self._exchange.write(self._code, self._item.id, value)
        barrier(self._code)
        result = build(self._code.program.type_of(value))
        barrier(self._code)
        return result

    def _read(self, lane: int, type_id: int) -> int:
        slot = self._first + Number(self._code, lane)
        return self._exchange.read(self._code, slot.id, type_id)

    def _shuffle(self, lane: Number, value: int) -> int:
        source = ((lane >= 0) & (lane < self._lanes)).choose(lane, self._lane)
        return self._sharing(value, partial(self._read, source.id))

    def _slide(self, each: Instruction, current: int, other: int) -> int:
        delta = Number(self._code, each.delta)
        if each.opcode == op.SubgroupShuffleUpINTEL:
            lane = self._lane - delta
            is_beyond, other_lane = lane < 0, lane + self._width
        else:
            lane = self._lane + delta
            is_beyond, other_lane = lane >= self._width, lane - self._width
        sides = self._shuffle(other_lane, other), self._shuffle(lane, current)
        return self._code.select(is_beyond.id, *sides)

    def _gather(self, each: Instruction, value: int) -> int:
        code, one = self._code, self._lane.like(1)
        operation = collectives.REDUCE if each.opcode in VOTES else each.operation
        end = (self._lanes, self._lane + 1, self._lane)[operation]

        def fold(type_id: int) -> int:
            def join_next(lane: int, so_far: int) -> int:
                return idioms.join(code, each.opcode, so_far, self._read(lane, type_id))

            total = code.fold(self._read(one.like(0).id, type_id), one.id, end.id, join_next)
            if operation != EXCLUSIVE:
                return total
            identity = collectives.identity(code.program, each.opcode, type_id)
            return code.select(end.equals(0).id, identity, total)

        return self._sharing(value, fold)

    def _ballot(self, type_id: int) -> int:
        code, editor = self._code, self._code.editor
        word, zero = editor.integer_type(32), editor.integer(32, 0)

        def add_vote(lane: int, so_far: int) -> int:
            vote = Number(code, self._read(lane, word)).resized(64)
            return (Number(code, so_far) | vote << Number(code, lane)).id

        votes = code.fold(editor.integer(64, 0), zero, self._lanes.id, add_vote)
        halves = code.value(op.Bitcast, editor.type(op.TypeVector, word, 2), votes)
        return code.value(op.CompositeConstruct, type_id, halves, zero, zero)
