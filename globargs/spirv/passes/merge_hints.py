"""A merge instruction must come right before its block's branch.

llvm-spirv puts a line number, a debug instruction or even the loop's condition between the two.
"""

from globargs.model.target import Target
from globargs.spirv.binary import groups
from globargs.spirv.ir.program import Program

SUMMARY = "moves a loop's merge instruction next to its branch"


def run(program: Program, target: Target) -> bool:
    index = program.index
    hints = index.code(*groups.MERGE_HINTS)
    misplaced = [at for at in hints if index.opcode(index.end(at)) not in groups.BRANCHES]
    for function in program.functions_at(misplaced):
        for block in function.blocks:
            *body, branch = block.instructions
            body.sort(key=lambda each: each.opcode in groups.MERGE_HINTS)
            block.instructions = [*body, branch]
    return bool(misplaced)
