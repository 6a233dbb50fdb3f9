"""Subgroup operations for a warp of any width, through local memory."""

from collections.abc import Callable, Sequence
from functools import cached_property

from globargs.spirv.binary import groups, op, std
from globargs.spirv.binary.enums import BuiltIn, Scope, Space
from globargs.spirv.binary.named import Operands
from globargs.spirv.ir.builder import Builder
from globargs.spirv.ir.code import Instruction
from globargs.spirv.ir.program import Program

MOST_LANES = 64
_MOST_ITEMS = 1024
_FENCE = 0x8 | 0x100 | 0x200  # Acquire and release, in local and global memory.
_WIDTH_BUILT_INS = range(BuiltIn.SUBGROUP_SIZE, BuiltIn.SUBGROUP_LOCAL_ID + 1)
_LANE_MASKS = range(4416, 4421)
# How the lane to read follows from the own one and the last operand.
_SHUFFLES = {
    **dict.fromkeys((op.GroupNonUniformShuffle, op.SubgroupShuffleINTEL), None),
    **dict.fromkeys((op.GroupNonUniformBroadcast, op.GroupBroadcast), None),
    **dict.fromkeys((op.GroupNonUniformShuffleXor, op.SubgroupShuffleXorINTEL), op.BitwiseXor),
    op.GroupNonUniformShuffleUp: op.ISub,
    op.GroupNonUniformShuffleDown: op.IAdd,
}
_VOTES = {
    **dict.fromkeys((op.GroupAny, op.GroupNonUniformAny), op.LogicalOr),
    **dict.fromkeys((op.GroupAll, op.GroupNonUniformAll), op.LogicalAnd),
}
_SUMS = {
    **dict.fromkeys((op.GroupIAdd, op.GroupNonUniformIAdd), op.IAdd),
    **dict.fromkeys((op.GroupFAdd, op.GroupNonUniformFAdd), op.FAdd),
}
_EXTREMES = {
    **dict.fromkeys((op.GroupSMin, op.GroupNonUniformSMin), std.s_min),
    **dict.fromkeys((op.GroupSMax, op.GroupNonUniformSMax), std.s_max),
    **dict.fromkeys((op.GroupUMin, op.GroupNonUniformUMin), std.u_min),
    **dict.fromkeys((op.GroupUMax, op.GroupNonUniformUMax), std.u_max),
    **dict.fromkeys((op.GroupFMin, op.GroupNonUniformFMin), std.fmin),
    **dict.fromkeys((op.GroupFMax, op.GroupNonUniformFMax), std.fmax),
}
_REDUCE, _INCLUSIVE, _EXCLUSIVE = range(3)


def depends_on_width(program: Program, each: Instruction) -> bool:
    if each.opcode == op.Load:
        return program.index.built_ins.get(each.pointer) in (*_WIDTH_BUILT_INS, *_LANE_MASKS)
    if each.opcode in (*groups.SCOPED_GROUPS, op.ControlBarrier):
        return program.number(each.execution) == Scope.SUBGROUP
    return each.opcode in groups.INTEL_SUBGROUPS


def is_supported(program: Program, each: Instruction) -> bool:
    if each.opcode == op.Load:
        return program.index.built_ins.get(each.pointer) in _WIDTH_BUILT_INS
    if each.opcode in _SUMS or each.opcode in _EXTREMES:
        most = _EXCLUSIVE if each.opcode in _SUMS else _INCLUSIVE
        return each.operation <= most and bool(program.bits(each.type))
    if each.opcode in _SHUFFLES:
        return bool(program.bits(each.type))
    return each.opcode in (*_VOTES, op.GroupNonUniformBallot, op.ControlBarrier)


class Exchange:
    """One word of local memory for each work-item, as wide as the kernel needs."""

    def __init__(self, program: Program, uses: Sequence[Instruction]) -> None:
        self._program = program
        bits = max([32, *(program.bits(each.type) for each in uses if each.type)])
        self.word = program.editor.integer_type(bits)

    @cached_property
    def variable(self) -> int:
        editor = self._program.editor
        array = editor.type(op.TypeArray, self.word, editor.integer(32, _MOST_ITEMS))
        return self._program.variable(Space.LOCAL, array)


class Warp:
    def __init__(self, code: Builder, width: int, exchange: Exchange) -> None:
        self._code = code
        self._exchange = exchange
        self._int = code.editor.integer_type(32)
        self._width = code.editor.integer(32, width)
        ids, sizes = (
            [code.cast(op.UConvert, self._int, code.built_in(which, axis)) for axis in range(3)]
            for which in (BuiltIn.LOCAL_ID, BuiltIn.WORKGROUP_SIZE)
        )
        self._item, self._items = ids[2], sizes[2]
        for axis in 1, 0:
            self._item = code.compute(
                op.IAdd, code.compute(op.IMul, self._item, sizes[axis]), ids[axis]
            )
            self._items = code.compute(op.IMul, self._items, sizes[axis])
        self._lane = code.compute(op.UMod, self._item, self._width)
        self._first = code.compute(op.ISub, self._item, self._lane)
        left = code.compute(op.ISub, self._items, self._first)
        self._lanes = code.standard(std.u_min, self._int, left, self._width)

    def build(self, each: Instruction) -> int:
        code, opcode = self._code, each.opcode
        if opcode == op.Load:
            which = code.program.index.built_ins[each.pointer]
            return code.cast(op.UConvert, each.type, self._built_in(which))
        if opcode == op.ControlBarrier:
            self._barrier()
            return 0
        value = each.predicate if opcode in (*_VOTES, op.GroupNonUniformBallot) else each.value
        code.do(op.Store, self._place(self._item), self._to_word(value))
        self._barrier()
        result = self._shuffle(each) if opcode in _SHUFFLES else self._gather(each, value)
        self._barrier()
        return result

    def _built_in(self, which: int) -> int:
        code = self._code
        if which in (BuiltIn.NUM_SUBGROUPS, BuiltIn.NUM_ENQUEUED_SUBGROUPS):
            last = code.compute(op.ISub, self._items, code.like(self._items, 1))
            return code.compute(
                op.IAdd, code.compute(op.UDiv, last, self._width), code.like(last, 1)
            )
        if which == BuiltIn.SUBGROUP_ID:
            return code.compute(op.UDiv, self._item, self._width)
        if which == BuiltIn.SUBGROUP_LOCAL_ID:
            return self._lane
        return self._lanes if which == BuiltIn.SUBGROUP_SIZE else self._width

    def _shuffle(self, each: Instruction) -> int:
        code = self._code
        lane = code.cast(op.UConvert, self._int, *each.after(Operands.value))
        if step := _SHUFFLES[each.opcode]:
            lane = code.compute(step, self._lane, lane)
        return self._read(
            code.select(code.compare(op.ULessThan, lane, self._lanes), lane, self._lane), each.type
        )

    def _gather(self, each: Instruction, own: int) -> int:
        code, opcode, editor = self._code, each.opcode, self._code.editor
        if opcode == op.GroupNonUniformBallot:
            return self._ballot(each.type)
        if opcode in _VOTES:
            return self._fold(
                own,
                self._lanes,
                lambda so_far, lane: code.compute(
                    _VOTES[opcode], so_far, self._read(lane, each.type)
                ),
            )
        following = code.compute(op.IAdd, self._lane, editor.integer(32, 1))
        end = (self._lanes, following, self._lane)[each.operation]

        def combine(so_far: int, lane: int) -> int:
            value = self._read(lane, each.type)
            if opcode in _SUMS:
                return code.compute(_SUMS[opcode], so_far, value)
            return code.standard(_EXTREMES[opcode], each.type, so_far, value)

        return self._fold(code.program.null(each.type) if opcode in _SUMS else own, end, combine)

    def _ballot(self, type_id: int) -> int:
        code, editor = self._code, self._code.editor
        long = editor.integer_type(64)

        def add_vote(so_far: int, lane: int) -> int:
            vote = code.value(op.UConvert, long, self._read(lane, self._int))
            return code.compute(op.BitwiseOr, so_far, code.compute(op.ShiftLeftLogical, vote, lane))

        votes = self._fold(code.program.null(long), self._lanes, add_vote)
        halves = code.value(op.Bitcast, editor.type(op.TypeVector, self._int, 2), votes)
        zero = editor.integer(32, 0)
        return code.value(op.CompositeConstruct, type_id, halves, zero, zero)

    def _fold(self, start: int, end: int, combine: Callable[[int, int], int]) -> int:
        """Over the lanes below `end`."""
        code = self._code
        total = code.variable(code.program.type_of(start))
        code.do(op.Store, total, start)

        def add(lane: int) -> None:
            code.do(op.Store, total, combine(code.load(total), lane))

        code.count(code.like(end, 0), lambda lane: code.compare(op.ULessThan, lane, end), add)
        return code.load(total)

    def _barrier(self) -> None:
        group = self._code.editor.integer(32, Scope.WORKGROUP)
        self._code.do(op.ControlBarrier, group, group, self._code.editor.integer(32, _FENCE))

    def _place(self, item: int) -> int:
        pointer = self._code.editor.pointer_type(Space.LOCAL, self._exchange.word)
        return self._code.value(op.InBoundsAccessChain, pointer, self._exchange.variable, item)

    def _to_word(self, value: int) -> int:
        code = self._code
        if bits := code.program.bits(code.program.type_of(value)):
            value = code.cast(op.Bitcast, code.editor.integer_type(bits), value)
        else:
            value = code.select(value, code.editor.integer(32, 1), code.editor.integer(32, 0))
        return code.cast(op.UConvert, self._exchange.word, value)

    def _read(self, lane: int, type_id: int) -> int:
        code = self._code
        word = code.load(self._place(code.compute(op.IAdd, self._first, lane)))
        if bits := code.program.bits(type_id):
            narrow = code.cast(op.UConvert, code.editor.integer_type(bits), word)
            return code.cast(op.Bitcast, type_id, narrow)
        return code.equals(word, 1)
