"""Mesa has no atomics on private memory, and none are needed there."""

from globargs.spirv.binary import op, std
from globargs.spirv.ir.builder import Builder
from globargs.spirv.ir.code import Instruction

_ARITHMETIC = {
    **dict.fromkeys((op.AtomicIAdd, op.AtomicIIncrement), op.IAdd),
    **dict.fromkeys((op.AtomicISub, op.AtomicIDecrement), op.ISub),
    op.AtomicAnd: op.BitwiseAnd,
    op.AtomicOr: op.BitwiseOr,
    op.AtomicXor: op.BitwiseXor,
    op.AtomicFAddEXT: op.FAdd,
}
_STANDARD = {
    op.AtomicSMin: std.s_min,
    op.AtomicSMax: std.s_max,
    op.AtomicUMin: std.u_min,
    op.AtomicUMax: std.u_max,
    op.AtomicFMinEXT: std.fmin,
    op.AtomicFMaxEXT: std.fmax,
}


def plain(code: Builder, atomic: Instruction) -> int:
    """Builds it from a load and a store, and gives its result."""
    opcode, pointer, value = atomic.opcode, atomic.operands[0], atomic.operands[-1]
    old = code.load(pointer)
    if opcode == op.AtomicLoad:
        return old
    if opcode in (op.AtomicIIncrement, op.AtomicIDecrement, op.AtomicFlagTestAndSet):
        value = code.like(old, 1)
    if opcode in _ARITHMETIC:
        value = code.compute(_ARITHMETIC[opcode], old, value)
    elif opcode in _STANDARD:
        value = code.standard(_STANDARD[opcode], atomic.type, old, value)
    elif opcode in (op.AtomicCompareExchange, op.AtomicCompareExchangeWeak):
        value = code.select(code.compare(op.IEqual, old, value), atomic.operands[-2], old)
    elif opcode == op.AtomicFlagClear:
        value = code.like(old, 0)
    code.do(op.Store, pointer, value)
    if opcode == op.AtomicFlagTestAndSet:
        return code.compute(op.LogicalNot, code.equals(old, 0))
    return old if atomic.id else 0
