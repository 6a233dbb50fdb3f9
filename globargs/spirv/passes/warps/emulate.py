"""Subgroup operations for a warp of any width, through local memory."""

from collections.abc import Callable, Iterable
from functools import partial, reduce
from typing import NamedTuple

from globargs.spirv.analysis import collectives
from globargs.spirv.analysis.collectives import (
    ARITHMETIC,
    BROADCASTS,
    CLUSTERED,
    EXTREMES,
    REDUCE,
    VOTES,
)
from globargs.spirv.binary import groups, op
from globargs.spirv.binary.enums import BuiltIn, Scope
from globargs.spirv.binary.named import Operands
from globargs.spirv.ir.builder import Builder
from globargs.spirv.ir.code import Function, Instruction
from globargs.spirv.ir.numbers import Number
from globargs.spirv.ir.program import Program
from globargs.spirv.passes import idioms
from globargs.spirv.passes.exchange import MOST_ITEMS, Exchange, barrier
from globargs.spirv.passes.warps import ballots

MOST_LANES = 64
_WIDTH_BUILT_INS = (*range(BuiltIn.SUBGROUP_SIZE, BuiltIn.SUBGROUP_LOCAL_ID + 1), *ballots.MASKS)
# How the lane to read follows from the own one and the last operand.
_SHUFFLES = {
    **dict.fromkeys((op.GroupNonUniformShuffle, op.SubgroupShuffleINTEL, *BROADCASTS), None),
    **dict.fromkeys((op.GroupNonUniformShuffleXor, op.SubgroupShuffleXorINTEL), op.BitwiseXor),
    op.GroupNonUniformShuffleUp: op.ISub,
    op.GroupNonUniformShuffleDown: op.IAdd,
}
_SLIDES = (op.SubgroupShuffleUpINTEL, op.SubgroupShuffleDownINTEL)
"""These read on into a second value, where the first ends."""
_OTHERS = (
    *(op.Load, op.ControlBarrier, op.GroupNonUniformBallot, op.GroupNonUniformElect),
    *(op.GroupNonUniformBroadcastFirst, op.GroupNonUniformAllEqual, op.GroupNonUniformRotateKHR),
)


def depends_on_width(program: Program, each: Instruction) -> bool:
    if each.opcode == op.Load:
        return program.index.built_ins.get(each.pointer) in _WIDTH_BUILT_INS
    is_intel = each.opcode in groups.INTEL_SUBGROUPS
    return is_intel or collectives.scope(program, each) == Scope.SUBGROUP


def is_collective(program: Program, each: Instruction) -> bool:
    """Whether it needs the other lanes of the warp."""
    is_alone = each.opcode == op.Load or each.opcode in ballots.QUESTIONS
    return not is_alone and depends_on_width(program, each)


def is_supported(each: Instruction) -> bool:
    if each.opcode in ARITHMETIC or each.opcode in EXTREMES:
        return each.operation <= CLUSTERED
    return each.opcode in (*_SHUFFLES, *_SLIDES, *VOTES, *ballots.QUESTIONS, *_OTHERS)


class Memory(NamedTuple):
    """Each has a slot for every work-item."""

    values: Exchange
    presence: Exchange
    """True while it takes part in an operation."""


def memory_for(program: Program, uses: Iterable[Instruction]) -> Memory:
    types = [
        program.type_of(each.value) if each.opcode == op.GroupNonUniformAllEqual else each.type
        for each in uses
    ]
    bits = max([32, *(program.bits(program.scalar_type(each)) for each in types if each)])
    return Memory(Exchange(program, bits, MOST_ITEMS), Exchange(program, 8, MOST_ITEMS))


def begin(program: Program, kernel: Function, memory: Memory) -> None:
    """For a kernel in which some work-items may miss the first operation."""
    code, first = Builder(program, kernel), kernel.blocks[0].opening()
    for each in code.visit(lambda each: each is first):
        memory.presence.write(code, idioms.linear_id(code).id, _truth(code, op.ConstantFalse))
        code.keep(each)


def _truth(code: Builder, opcode: int) -> int:
    return code.program.constant(opcode, code.boolean)


class Warp:
    def __init__(self, code: Builder, width: int, memory: Memory) -> None:
        self._code = code
        self._memory = memory
        self._item = idioms.linear_id(code)
        self._width = self._item.like(width)
        self._items = idioms.block_size(code)
        self._first = self._item // width * width
        self._lane = self._item - self._first
        self._lanes = (self._items - self._first).at_most(width)

    def build(self, each: Instruction) -> int:
        code, opcode = self._code, each.opcode
        if opcode == op.Load:
            return self._built_in(code.program.index.built_ins[each.pointer], each.type)
        if opcode == op.ControlBarrier:
            barrier(code)
            return 0
        if opcode in ballots.QUESTIONS:
            return ballots.answer(code, each, self._lane, self._lanes)
        if opcode == op.GroupNonUniformBallot:
            return ballots.words(code, each.type, self._ballot(each.predicate))
        if opcode == op.GroupNonUniformElect:
            return self._leader().equals(self._lane).id
        if opcode == op.GroupNonUniformAllEqual:
            return self._all_equal(each.value)
        if opcode in _SLIDES:
            other = each.previous if opcode == op.SubgroupShuffleUpINTEL else each.next
            return code.by_component(each.type, partial(self._slide, each), each.current, other)
        if opcode in VOTES:
            return self._gather(each, each.predicate)
        is_fold = opcode in ARITHMETIC or opcode in EXTREMES
        build = (
            partial(self._gather, each) if is_fold else partial(self._shuffle, self._source(each))
        )
        return code.by_component(each.type, build, each.value)

    def _built_in(self, which: int, type_id: int) -> int:
        if which in ballots.MASKS:
            return ballots.words(self._code, type_id, ballots.mask(which, self._lane, self._lanes))
        number = {
            BuiltIn.SUBGROUP_SIZE: self._lanes,
            BuiltIn.SUBGROUP_MAX_SIZE: self._width,
            BuiltIn.SUBGROUP_ID: self._item // self._width,
            BuiltIn.SUBGROUP_LOCAL_ID: self._lane,
        }.get(which) or (self._items - 1) // self._width + 1
        return self._code.cast(op.UConvert, type_id, number.id)

    def _sharing(self, value: int, build: Callable[[], int]) -> int:
        """`build` may read every lane's value."""
        code, item = self._code, self._item.id
        self._memory.values.write(code, item, value)
        self._memory.presence.write(code, item, _truth(code, op.ConstantTrue))
        barrier(code)
        result = build()
        barrier(code)
        self._memory.presence.write(code, item, _truth(code, op.ConstantFalse))
        return result

    def _read(self, lane: int, otherwise: int) -> int:
        """`otherwise` is for a lane that takes no part."""
        code, slot = self._code, (self._first + Number(self._code, lane)).id
        value = self._memory.values.read(code, slot, code.program.type_of(otherwise))
        return code.select(self._memory.presence.read(code, slot, code.boolean), value, otherwise)

    def _cluster(self, each: Instruction) -> tuple[Number, Number]:
        """Its first lane, and its size."""
        size = self._width
        if each.cluster_size:
            size = Number(self._code, each.cluster_size).resized(32)
        return self._lane // size * size, size

    def _source(self, each: Instruction) -> Number:
        code = self._code
        if each.opcode == op.GroupNonUniformBroadcastFirst:
            return self._leader()
        if each.opcode == op.GroupNonUniformRotateKHR:
            start, size = self._cluster(each)
            return start + (self._lane + Number(code, each.delta).resized(32) & size - 1)
        lane, step = Number(code, *each.after(Operands.value)).resized(32), _SHUFFLES[each.opcode]
        return Number(code, code.compute(step, self._lane.id, lane.id)) if step else lane

    def _shuffle(self, lane: Number, value: int) -> int:
        """As on a Radeon, a lane of the warp that takes no part or does not exist gives 0."""
        code, zero = self._code, self._code.program.null(self._code.program.type_of(value))
        source = ((lane >= 0) & (lane < self._width)).choose(lane, self._lane)
        found = self._sharing(value, lambda: self._read(source.id, zero))
        return code.select((source < self._lanes).id, found, zero)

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
        code = self._code
        operation = REDUCE if each.opcode in VOTES else each.operation
        if operation == CLUSTERED:
            start, size = self._cluster(each)
            end = (start + size).at_most(self._lanes)
        else:
            start, end = self._lane.like(0), (self._lanes, self._lane + 1, self._lane)[operation]
        identity = collectives.identity(code.program, each.opcode, code.program.type_of(value))

        def join_next(lane: int, so_far: int) -> int:
            return idioms.join(code, each.opcode, so_far, self._read(lane, identity))

        return self._sharing(value, lambda: code.fold(identity, start.id, end.id, join_next))

    def _ballot(self, vote: int) -> Number:
        code, none, zero = self._code, self._code.editor.integer(64, 0), self._lane.like(0).id

        def add_vote(lane: int, so_far: int) -> int:
            counted = Number(code, self._read(lane, zero)).resized(64)
            return (Number(code, so_far) | counted << Number(code, lane)).id

        votes = self._sharing(vote, lambda: code.fold(none, zero, self._lanes.id, add_vote))
        return Number(code, votes)

    def _leader(self) -> Number:
        return ballots.lowest(self._ballot(_truth(self._code, op.ConstantTrue)))

    def _all_equal(self, value: int) -> int:
        code, leader, program = self._code, self._leader(), self._code.program
        held = program.definition(program.scalar_type(program.type_of(value))).opcode
        differs = {op.TypeFloat: op.FUnordNotEqual, op.TypeInt: op.INotEqual}.get(
            held, op.LogicalNotEqual
        )
        parts = [code.compare(differs, v, self._shuffle(leader, v)) for v in code.components(value)]
        return self._ballot(reduce(partial(code.compute, op.LogicalOr), parts)).equals(0).id
