"""Mesa has no system scope for atomics and fences. Its devices share no memory with the host while
a kernel runs, so the device's scope does the same."""

from globargs.model.target import Target
from globargs.spirv.binary import groups, op
from globargs.spirv.binary.enums import Scope
from globargs.spirv.binary.operands import result_offset
from globargs.spirv.ir.program import Program

SUMMARY = "narrows the system scope of atomics and fences to the device"

_OFFSETS = {
    op.MemoryBarrier: 1,
    op.ControlBarrier: 2,
    **{opcode: result_offset(opcode) + 2 for opcode in groups.ATOMICS},
}


def run(program: Program, target: Target) -> bool:
    index, words = program.index, program.index.words
    positions = [at + offset for opcode, offset in _OFFSETS.items() for at in index.code(opcode)]
    constants = {words[position] for position in positions} & index.declared.keys()
    system = {scope for scope in constants if program.number(scope) == Scope.CROSS_DEVICE}
    for position in positions if system else ():
        if words[position] in system:
            program.editor.words[position] = program.editor.integer(32, Scope.DEVICE)
    return bool(system)
