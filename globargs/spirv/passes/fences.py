"""In HIP, `__syncwarp` and each `__threadfence` order both shared and global memory.

chipStar names only one of the two, so Mesa moves accesses to the other across them.
"""

from globargs.model.target import Target
from globargs.spirv.analysis import collectives
from globargs.spirv.binary import op
from globargs.spirv.binary.enums import Scope
from globargs.spirv.binary.named import Operands
from globargs.spirv.ir.program import Program

SUMMARY = "makes fences and a warp's barriers order both shared and global memory"

_LOCAL, _GLOBAL = 0x100, 0x200


def run(program: Program, target: Target) -> bool:
    index, editor, changed = program.index, program.editor, False
    for each in index.views(index.code(op.MemoryBarrier, op.ControlBarrier)):
        if (
            each.semantics not in index.declared
            or collectives.scope(program, each) == Scope.WORKGROUP
        ):
            continue
        semantics = program.number(each.semantics) or 0
        if semantics & (_LOCAL | _GLOBAL) in (_LOCAL, _GLOBAL):
            editor.put(
                each.at, Operands.semantics, editor.integer(32, semantics | _LOCAL | _GLOBAL)
            )
            changed = True
    return changed
