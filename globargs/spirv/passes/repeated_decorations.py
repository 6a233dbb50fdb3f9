"""The validator refuses a decoration that is given twice, as llvm-spirv 15 gives some."""

from globargs.model.target import Target
from globargs.spirv.binary import op
from globargs.spirv.ir.program import Program

SUMMARY = "drops decorations that are given twice"


def run(program: Program, target: Target) -> bool:
    seen = set()
    for at in program.index.find(op.Decorate):
        said = program.index.parts(at).tobytes()
        if said in seen:
            program.editor.remove(at)
        seen.add(said)
    return len(seen) < len(program.index.find(op.Decorate))
