"""What an atomic instruction computes, in ordinary ones."""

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
COMPARING = (op.AtomicCompareExchange, op.AtomicCompareExchangeWeak)


def updated(code: Builder, atomic: Instruction, old: int) -> int:
    """What it leaves in memory that held `old`."""
    opcode = atomic.opcode
    value = code.like(old, _IMPLIED[opcode]) if opcode in _IMPLIED else atomic.value
    if opcode in _ARITHMETIC:
        return code.compute(_ARITHMETIC[opcode], old, value)
    if opcode in _STANDARD:
        return code.standard(_STANDARD[opcode], atomic.type, old, value)
    if opcode in COMPARING:
        return code.select(code.compare(op.IEqual, old, atomic.comparator), value, old)
    return value


def plain(code: Builder, atomic: Instruction) -> int:
    """Builds it from a load and a store, and gives its result."""
    old = code.load(atomic.pointer)
    if atomic.opcode == op.AtomicLoad:
        return old
    code.do(op.Store, atomic.pointer, updated(code, atomic, old))
    if atomic.opcode == op.AtomicFlagTestAndSet:
        return code.compute(op.LogicalNot, code.equals(old, 0))
    return old if atomic.id else 0
