"""The validator refuses a decoration that is given twice, as llvm-spirv 15 gives some."""

from globargs.model.target import Target
from globargs.spirv.binary import op
from globargs.spirv.ir.program import Program

SUMMARY = "drops decorations that are given twice"


def run(program: Program, target: Target) -> bool:
    index, seen, repeats = program.index, set(), []
    for at in index.find(op.Decorate):
        said = index.tail(at, 1).tobytes()
        if said in seen:
            repeats.append(at)
        seen.add(said)
    for at in repeats:
        program.editor.remove(at)
    return bool(repeats)
