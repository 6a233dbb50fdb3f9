"""A phi names each predecessor once. llvm-spirv writes an entry for each edge, as LLVM does."""

from globargs.model.target import Target
from globargs.spirv.binary import op
from globargs.spirv.ir.program import Program

SUMMARY = "merges the repeated edges of a phi"


def run(program: Program, target: Target) -> bool:
    index = program.index
    sources = {at: index.words[at + 4 : index.end(at) : 2] for at in index.code(op.Phi)}
    repeating = [at for at, labels in sources.items() if len(set(labels)) < len(labels)]
    for function in program.functions_at(repeating):
        for phi in function.instructions(op.Phi):
            values = {label: value for value, label in phi.edges()}
            phi.set_edges([(value, label) for label, value in values.items()])
    return bool(repeating)
