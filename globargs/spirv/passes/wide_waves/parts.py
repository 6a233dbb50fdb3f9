"""Subgroup operations for a part of a wave, from those for the whole wave."""

from functools import cached_property, partial

from globargs.spirv.analysis import collectives
from globargs.spirv.analysis.collectives import ARITHMETIC, BROADCASTS, EXTREMES, VOTES
from globargs.spirv.binary import op, std
from globargs.spirv.binary.enums import BuiltIn, Capability, Scope
from globargs.spirv.binary.named import Operands
from globargs.spirv.ir.builder import Builder
from globargs.spirv.ir.code import Instruction
from globargs.spirv.ir.numbers import Number
from globargs.spirv.ir.program import Program
from globargs.spirv.passes import idioms

NARROWEST_WAVE, WIDEST_WAVE = 32, 64
_WITH_SUBGROUPS = 0x10300
_LANE_MASKS = range(4416, 4421)
_BUILT_INS = (*range(BuiltIn.SUBGROUP_SIZE, BuiltIn.SUBGROUP_LOCAL_ID + 1), *_LANE_MASKS)
_ON_BALLOTS = (
    op.GroupNonUniformInverseBallot,
    op.GroupNonUniformBallotBitCount,
    op.GroupNonUniformBallotFindMSB,
)
_ON_FIRST_LANE = (
    op.GroupNonUniformElect,
    op.GroupNonUniformBroadcastFirst,
    op.GroupNonUniformAllEqual,
)
_OTHERS = (op.GroupNonUniformShuffle, op.GroupNonUniformBallot, *BROADCASTS, *VOTES)


def needs_rewriting(program: Program, each: Instruction) -> bool:
    """Clusters, and shuffles by a distance or a mask, stay within their part as they are."""
    opcode = each.opcode
    if opcode == op.Load:
        return program.index.built_ins.get(each.pointer) in _BUILT_INS
    if opcode in Part.INTEL:
        return True
    if opcode in ARITHMETIC or opcode in EXTREMES:
        is_candidate = each.operation <= collectives.EXCLUSIVE
    elif opcode == op.GroupNonUniformRotateKHR:
        is_candidate = not each.cluster_size
    else:
        is_candidate = opcode in (*_ON_BALLOTS, *_ON_FIRST_LANE, *_OTHERS)
    return is_candidate and program.number(each.execution) == Scope.SUBGROUP


class Part:
    """The lanes that make up this work-item's warp."""

    INTEL = (op.SubgroupShuffleINTEL, op.SubgroupShuffleUpINTEL, op.SubgroupShuffleDownINTEL)

    def __init__(self, code: Builder, width: int) -> None:
        self._code = code
        self._width = width
        self._scope = code.editor.integer(32, Scope.SUBGROUP)
        self._word = code.editor.integer_type(32)

    @staticmethod
    def built_ins(program: Program) -> set[int]:
        return {each for each, which in program.index.built_ins.items() if which in _BUILT_INS}

    def _read(self, which: int) -> Number:
        return Number(self._code, self._code.load(self._code.program.built_in(which))).resized(32)

    @cached_property
    def _part_bits(self) -> Number:
        """The bits of a lane's number that say which part it is in."""
        wave = self._read(BuiltIn.SUBGROUP_MAX_SIZE)
        return (wave - 1) & -self._width

    @cached_property
    def _first(self) -> Number:
        # Not from the lane's number, which Mesa believes to be below the required size.
        return idioms.linear_id(self._code) & self._part_bits

    @cached_property
    def _lane(self) -> Number:
        return self._read(BuiltIn.SUBGROUP_LOCAL_ID) ^ self._first

    def build(self, each: Instruction) -> int:
        code, opcode = self._code, each.opcode
        if opcode == op.Load:
            return self._built_in(each)
        if opcode == op.GroupNonUniformBallot:
            return self._as_ballot(self._votes(each.predicate))
        if opcode in VOTES or opcode in ARITHMETIC or opcode in EXTREMES:
            own = each.predicate if opcode in VOTES else each.value
            return code.by_component(each.type, partial(self._combine, each), own)
        if opcode in _ON_BALLOTS:
            return self._examine_ballot(each)
        if opcode in _ON_FIRST_LANE:
            return self._use_first_lane(each)
        if opcode in (op.SubgroupShuffleUpINTEL, op.SubgroupShuffleDownINTEL):
            other = each.previous if opcode == op.SubgroupShuffleUpINTEL else each.next
            return code.by_component(each.type, partial(self._slide, each), each.current, other)
        lane = Number(code, *each.after(Operands.value)).resized(32)
        if opcode == op.GroupNonUniformRotateKHR:
            lane = (self._lane + lane) & self._width - 1
        return self._shuffle(each.value, lane, is_intel=opcode in self.INTEL)

    def _built_in(self, load: Instruction) -> int:
        code = self._code
        which = code.program.index.built_ins[load.pointer]
        if which in _LANE_MASKS:
            return self._as_ballot(self._own_bits(code.load(load.pointer)))
        if which == BuiltIn.SUBGROUP_LOCAL_ID:
            number = self._lane
        elif which == BuiltIn.SUBGROUP_ID:
            number = idioms.linear_id(code) // self._width
        elif which in (BuiltIn.NUM_SUBGROUPS, BuiltIn.NUM_ENQUEUED_SUBGROUPS):
            number = (self._items() - 1) // self._width + 1
        elif which == BuiltIn.SUBGROUP_SIZE:
            number = (self._items() - (idioms.linear_id(code) & -self._width)).at_most(self._width)
        else:
            number = Number(code, code.editor.integer(32, self._width))
        return code.cast(op.UConvert, load.type, number.id)

    def _items(self) -> Number:
        code = self._code
        x, y, z = (Number(code, code.built_in(BuiltIn.WORKGROUP_SIZE, axis)) for axis in range(3))
        return (x * y * z).resized(32)

    def _need(self, capability: int) -> None:
        editor = self._code.editor
        editor.require(capability)
        editor.words[1] = max(editor.words[1], _WITH_SUBGROUPS)

    def _shuffle(self, value: int, lane: Number, *, is_intel: bool = False) -> int:
        source = lane & (self._part_bits ^ -1) | self._first
        if is_intel:
            return self._code.compute(op.SubgroupShuffleINTEL, value, source.id)
        self._need(Capability.GROUP_NON_UNIFORM_SHUFFLE)
        type_id = self._code.program.type_of(value)
        return self._code.value(op.GroupNonUniformShuffle, type_id, self._scope, value, source.id)

    def _slide(self, each: Instruction, current: int, other: int) -> int:
        delta = Number(self._code, each.delta)
        lane = (
            self._lane - delta if each.opcode == op.SubgroupShuffleUpINTEL else self._lane + delta
        )
        inside = lane & self._width - 1
        sides = (self._shuffle(value, inside, is_intel=True) for value in (current, other))
        return self._code.select(lane.equals(inside).id, *sides)

    def _combine(self, each: Instruction, own: int) -> int:
        """Once for each part that a wave may have, with the other lanes adding nothing."""
        code, opcode = self._code, each.opcode
        type_id = code.program.type_of(own)
        if opcode in VOTES:
            is_all = VOTES[opcode] == op.LogicalAnd
            nothing = code.program.constant(
                op.ConstantTrue if is_all else op.ConstantFalse, type_id
            )
        else:
            nothing = collectives.identity(code.program, opcode, type_id)
        head = (self._scope,) if opcode in VOTES else (self._scope, each.operation)
        result = 0
        for first in range(0, WIDEST_WAVE, self._width):
            is_mine = self._first.equals(first).id
            found = code.value(opcode, type_id, *head, code.select(is_mine, own, nothing))
            result = code.select(is_mine, found, result) if result else found
        return result

    def _votes(self, predicate: int) -> Number:
        code = self._code
        self._need(Capability.GROUP_NON_UNIFORM_BALLOT)
        words = code.editor.type(op.TypeVector, self._word, 4)
        return self._own_bits(code.value(op.GroupNonUniformBallot, words, self._scope, predicate))

    def _own_bits(self, ballot: int) -> Number:
        low, high, *_ = (Number(self._code, each) for each in self._code.components(ballot))
        word = (self._first < 32).choose(low, high)
        return word >> (self._first & 31) & (1 << self._width) - 1

    def _as_ballot(self, votes: Number) -> int:
        code, zero = self._code, votes.like(0).id
        return code.assemble(
            code.editor.type(op.TypeVector, self._word, 4), [votes.id, zero, zero, zero]
        )

    def _examine_ballot(self, each: Instruction) -> int:
        code = self._code
        votes = Number(code, code.components(each.value)[0]) & (1 << self._width) - 1
        if each.opcode == op.GroupNonUniformInverseBallot:
            return (votes >> self._lane & 1).equals(1).id
        if each.opcode == op.GroupNonUniformBallotFindMSB:
            return code.cast(op.UConvert, each.type, (votes.like(31) - votes.leading_zeros()).id)
        if each.operation != collectives.REDUCE:
            lowest_left_out = 2 if each.operation == collectives.INCLUSIVE else 1
            votes &= (votes.like(lowest_left_out) << self._lane) - 1
        return code.cast(op.UConvert, each.type, code.standard(std.popcount, self._word, votes.id))

    def _use_first_lane(self, each: Instruction) -> int:
        code = self._code
        active = self._votes(code.program.constant(op.ConstantTrue, code.boolean))
        lowest = Number(code, code.standard(std.ctz, self._word, active.id))
        if each.opcode == op.GroupNonUniformElect:
            return lowest.equals(self._lane).id
        first = self._shuffle(each.value, lowest)
        if each.opcode == op.GroupNonUniformBroadcastFirst:
            return first
        kind = code.program.definition(code.program.scalar_type(code.program.type_of(first))).opcode
        differs = {op.TypeFloat: op.FUnordNotEqual, op.TypeBool: op.LogicalNotEqual}
        dissent = active.like(0)
        for pair in zip(code.components(first), code.components(each.value), strict=True):
            dissent |= self._votes(code.compare(differs.get(kind, op.INotEqual), *pair))
        return dissent.equals(0).id
