"""What the reductions, scans and votes of a subgroup or a work-group compute."""

import math

from globargs.spirv.binary import groups, op, std
from globargs.spirv.binary.index import View
from globargs.spirv.ir.code import Instruction
from globargs.spirv.ir.program import Program

REDUCE, INCLUSIVE, EXCLUSIVE, CLUSTERED = range(4)

VOTES = {
    **dict.fromkeys((op.GroupAny, op.GroupNonUniformAny), op.LogicalOr),
    **dict.fromkeys((op.GroupAll, op.GroupNonUniformAll), op.LogicalAnd),
}
ARITHMETIC = {
    **dict.fromkeys((op.GroupIAdd, op.GroupNonUniformIAdd), op.IAdd),
    **dict.fromkeys((op.GroupFAdd, op.GroupNonUniformFAdd), op.FAdd),
    **dict.fromkeys((op.GroupIMulKHR, op.GroupNonUniformIMul), op.IMul),
    **dict.fromkeys((op.GroupFMulKHR, op.GroupNonUniformFMul), op.FMul),
    **dict.fromkeys((op.GroupBitwiseAndKHR, op.GroupNonUniformBitwiseAnd), op.BitwiseAnd),
    **dict.fromkeys((op.GroupBitwiseOrKHR, op.GroupNonUniformBitwiseOr), op.BitwiseOr),
    **dict.fromkeys((op.GroupBitwiseXorKHR, op.GroupNonUniformBitwiseXor), op.BitwiseXor),
    **dict.fromkeys((op.GroupLogicalAndKHR, op.GroupNonUniformLogicalAnd), op.LogicalAnd),
    **dict.fromkeys((op.GroupLogicalOrKHR, op.GroupNonUniformLogicalOr), op.LogicalOr),
    **dict.fromkeys((op.GroupLogicalXorKHR, op.GroupNonUniformLogicalXor), op.LogicalNotEqual),
}
"""Each with the instruction that joins two values."""
EXTREMES = {
    **dict.fromkeys((op.GroupSMin, op.GroupNonUniformSMin), std.s_min),
    **dict.fromkeys((op.GroupSMax, op.GroupNonUniformSMax), std.s_max),
    **dict.fromkeys((op.GroupUMin, op.GroupNonUniformUMin), std.u_min),
    **dict.fromkeys((op.GroupUMax, op.GroupNonUniformUMax), std.u_max),
    **dict.fromkeys((op.GroupFMin, op.GroupNonUniformFMin), std.fmin),
    **dict.fromkeys((op.GroupFMax, op.GroupNonUniformFMax), std.fmax),
}
"""The same, in OpenCL.std."""
BROADCASTS = (op.GroupBroadcast, op.GroupNonUniformBroadcast)


def scope(program: Program, each: Instruction | View) -> int | None:
    """Who does a barrier or a collective operation together. None for any other instruction."""
    has_scope = each.opcode == op.ControlBarrier or each.opcode in groups.SCOPED_GROUPS
    return program.number(each.execution) if has_scope else None


def identity(program: Program, collective: int, type_id: int) -> int:
    """What the first lane gets from an exclusive scan."""
    bits, step = program.bits(type_id), (ARITHMETIC | VOTES).get(collective)
    if step == op.LogicalAnd:
        return program.constant(op.ConstantTrue, type_id)
    if step == op.FMul:
        return program.real(type_id, 1)
    if step in (op.IMul, op.BitwiseAnd):
        return program.editor.integer(bits, 1 if step == op.IMul else -1)
    extreme = EXTREMES.get(collective)
    if extreme in (std.fmin, std.fmax):
        return program.real(type_id, math.inf if extreme == std.fmin else -math.inf)
    if extreme in (std.s_min, std.s_max):
        lowest = 1 << bits - 1
        return program.editor.integer(bits, lowest - 1 if extreme == std.s_min else lowest)
    return program.editor.integer(bits, -1) if extreme == std.u_min else program.null(type_id)
