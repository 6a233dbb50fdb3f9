"""Mesa has no system scope for atomics and fences. Its devices share no memory with the host while
a kernel runs, so the device's scope does the same."""

from globargs.model.target import Target
from globargs.spirv.binary import groups, op
from globargs.spirv.binary.enums import Scope
from globargs.spirv.binary.named import Operands
from globargs.spirv.ir.program import Program

SUMMARY = "narrows the system scope of atomics and fences to the device"


def run(program: Program, target: Target) -> bool:
    index = program.index
    scoped = index.code(op.MemoryBarrier, op.ControlBarrier, *groups.ATOMICS)
    constants = index.declared.keys() & index.column(Operands.memory, scoped)
    system = {scope for scope in constants if program.number(scope) == Scope.CROSS_DEVICE}
    for at in index.where(Operands.memory, system, scoped):
        program.editor.put(at, Operands.memory, program.editor.integer(32, Scope.DEVICE))
    return bool(system)
