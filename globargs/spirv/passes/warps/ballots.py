"""Sets of lanes. SPIR-V has four words for one, of which we need the first two."""

from globargs.spirv.analysis.collectives import EXCLUSIVE, INCLUSIVE
from globargs.spirv.binary import op
from globargs.spirv.binary.enums import BuiltIn
from globargs.spirv.ir.builder import Builder
from globargs.spirv.ir.code import Instruction
from globargs.spirv.ir.numbers import Number

MASKS = range(BuiltIn.SUBGROUP_EQ_MASK, BuiltIn.SUBGROUP_LT_MASK + 1)
QUESTIONS = range(op.GroupNonUniformInverseBallot, op.GroupNonUniformBallotFindMSB + 1)
"""Each lane answers these by itself."""


def words(code: Builder, type_id: int, lanes: Number) -> int:
    low, high, zero = lanes.resized(32), (lanes >> 32).resized(32), code.editor.integer(32, 0)
    return code.assemble(type_id, [low.id, high.id, zero, zero])


def _up_to(lane: Number) -> Number:
    """With that lane."""
    return (lane.resized(64).like(2) << lane) - 1


def lowest(lanes: Number) -> Number:
    return _highest(lanes & -lanes)


def _highest(lanes: Number) -> Number:
    return (lanes.like(63) - lanes.leading_zeros()).resized(32)


def mask(which: int, lane: Number, size: Number) -> Number:
    at_most, every = _up_to(lane), _up_to(size - 1)
    below = at_most >> 1
    equal_ge_gt_le_lt = at_most ^ below, every ^ below, every ^ at_most, at_most, below
    return equal_ge_gt_le_lt[MASKS.index(which)]


def answer(code: Builder, question: Instruction, lane: Number, size: Number) -> int:
    low, high, *_ = (Number(code, word).resized(64) for word in code.components(question.value))
    lanes, opcode = high << 32 | low, question.opcode
    if opcode == op.GroupNonUniformInverseBallot:
        return (lanes >> lane & 1).equals(1).id
    if opcode == op.GroupNonUniformBallotBitExtract:
        return (lanes >> Number(code, question.index) & 1).equals(1).id
    lanes &= _up_to(size - 1)
    if opcode == op.GroupNonUniformBallotBitCount:
        if question.operation in (INCLUSIVE, EXCLUSIVE):
            lanes &= _up_to(lane) >> int(question.operation == EXCLUSIVE)
        found = Number(code, code.compute(op.BitCount, lanes.id))
    else:
        found = (lowest if opcode == op.GroupNonUniformBallotFindLSB else _highest)(lanes)
    return code.cast(op.UConvert, question.type, found.id)
