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
_IMPLIED = dict.fromkeys((op.AtomicIIncrement, op.AtomicIDecrement, op.AtomicFlagTestAndSet), 1)
_IMPLIED[op.AtomicFlagClear] = 0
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
    opcode, old = atomic.opcode, code.load(atomic.pointer)
    if opcode == op.AtomicLoad:
        return old
    value = code.like(old, _IMPLIED[opcode]) if opcode in _IMPLIED else atomic.value
    if opcode in _ARITHMETIC:
        value = code.compute(_ARITHMETIC[opcode], old, value)
    elif opcode in _STANDARD:
        value = code.standard(_STANDARD[opcode], atomic.type, old, value)
    elif opcode in (op.AtomicCompareExchange, op.AtomicCompareExchangeWeak):
        value = code.select(code.compare(op.IEqual, old, atomic.comparator), value, old)
    code.do(op.Store, atomic.pointer, value)
    if opcode == op.AtomicFlagTestAndSet:
        return code.compute(op.LogicalNot, code.equals(old, 0))
    return old if atomic.id else 0
