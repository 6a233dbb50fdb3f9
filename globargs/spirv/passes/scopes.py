"""Mesa has no system scope for atomics and fences. Its devices share no memory with the host while
a kernel runs, so the device's scope does the same.

It also wants each scope and memory order to be a constant, and unoptimised SYCL computes them.
The strongest serve for any.
"""

from globargs.model.target import Target
from globargs.spirv.binary import groups, op
from globargs.spirv.binary.enums import Scope
from globargs.spirv.binary.named import Operands
from globargs.spirv.ir.program import Program

SUMMARY = "gives atomics and fences a constant scope and order, no wider than the device"

# Sequentially consistent, for local memory, global memory and images.
_STRONGEST = 0x10 | 0x100 | 0x200 | 0x800
_ORDERS = (Operands.semantics, Operands.equal, Operands.unequal)


def run(program: Program, target: Target) -> bool:
    index, editor = program.index, program.editor
    scoped = index.code(op.MemoryBarrier, op.ControlBarrier, *groups.ATOMICS)
    too_wide = {
        scope
        for scope in set(index.column(Operands.memory, scoped))
        if scope not in index.declared or program.number(scope) == Scope.CROSS_DEVICE
    }
    for at in index.where(Operands.memory, too_wide, scoped):
        editor.put(at, Operands.memory, editor.integer(32, Scope.DEVICE))
    changed = bool(too_wide)
    for each in index.views(scoped):
        orders = [field for field in _ORDERS if each.opcode in field.positions]
        if any(index.read(field, each.at) not in index.declared for field in orders):
            changed = True
            for field in orders:
                editor.put(each.at, field, editor.integer(32, _STRONGEST))
    return changed
