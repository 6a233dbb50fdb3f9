"""The AMD compiler aborts on a float atomic that the chip lacks, so each becomes a loop."""

from functools import partial

from globargs.model.target import Target
from globargs.spirv.binary import groups, op, std
from globargs.spirv.binary.capabilities import CAPABILITIES
from globargs.spirv.ir.builder import Builder
from globargs.spirv.ir.code import Instruction
from globargs.spirv.ir.program import Program
from globargs.spirv.passes import idioms

SUMMARY = "turns float atomics into compare-and-swap loops"


def run(program: Program, target: Target) -> bool:
    for function in program.functions_with(*groups.FLOAT_ATOMICS):
        code = Builder(program, function)
        for atomic in code.visit(lambda each: each.opcode in groups.FLOAT_ATOMICS):
            pointer, scope, semantics, _ = atomic.operands
            new = partial(_combine, code, atomic)
            code.define(
                atomic, idioms.update_float(code, pointer, atomic.type, scope, semantics, new)
            )
    program.withdraw([name for name in CAPABILITIES if name.startswith("AtomicFloat")])
    return True


def _combine(code: Builder, atomic: Instruction, old: int) -> int:
    if atomic.opcode == op.AtomicFAddEXT:
        return code.compute(op.FAdd, old, atomic.operands[3])
    which = std.fmin if atomic.opcode == op.AtomicFMinEXT else std.fmax
    return code.standard(which, atomic.type, old, atomic.operands[3])
