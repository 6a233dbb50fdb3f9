"""Mesa refuses an entry point that is also called, so its callers get a copy."""

from globargs.model.target import Target
from globargs.spirv.binary import op
from globargs.spirv.ir.program import Program

SUMMARY = "gives a kernel that another calls a copy of its own"


def run(program: Program, target: Target) -> bool:
    index, kernels = program.index, program.outline.entry_points
    calls = [at for at in index.code(op.FunctionCall) if index.words[at + 3] in kernels]
    called = sorted({index.words[at + 3] for at in calls})
    copies = {kernel: program.clone(program.function(kernel))[0] for kernel in called}
    for function in (*program.functions_at(calls), *copies.values()):
        for call in function.instructions(op.FunctionCall):
            if call.operands[0] in copies:
                call.operands[0] = copies[call.operands[0]].id
    return bool(calls)
