"""The validator refuses a decoration that is given twice, as llvm-spirv 15 gives some."""

from globargs.model.target import Target
from globargs.spirv.binary import op
from globargs.spirv.ir.program import Program

SUMMARY = "drops decorations that are given twice"


def run(program: Program, target: Target) -> bool:
    index, marks = program.index, program.index.find(op.Decorate)
    firsts = {index.data[4 * at : 4 * index.end(at)]: at for at in reversed(marks)}
    if len(firsts) == len(marks):
        return False
    program.editor.remove_many(sorted(set(marks).difference(firsts.values())))
    return True
