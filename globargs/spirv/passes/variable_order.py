"""A function's variables must come first. llvm-spirv 15 declares one where it expands a memmove."""

from globargs.model.target import Target
from globargs.spirv.binary import op
from globargs.spirv.ir.program import Program

SUMMARY = "moves each function's variables to its start"

_BEFORE = (op.Label, op.Variable, op.Line, op.NoLine)


def run(program: Program, target: Target) -> bool:
    index = program.index
    starts = {index.end(at) for at in index.code(*_BEFORE)}
    late = [at for at in index.code(op.Variable) if at not in starts]
    for function in program.functions_at(late):
        variables = list(function.instructions(op.Variable))
        function.remove(set(variables))
        function.blocks[0].instructions[:0] = variables
    return bool(late)
