"""Mesa refuses an entry point that is also called, so its callers get a copy."""

from globargs.model.target import Target
from globargs.spirv.binary import op
from globargs.spirv.binary.named import Operands
from globargs.spirv.ir.program import Program

SUMMARY = "gives a kernel that another calls a copy of its own"


def run(program: Program, target: Target) -> bool:
    index, kernels = program.index, program.outline.entry_points
    calls = index.where(Operands.function, kernels, index.code(op.FunctionCall))
    called = sorted(set(index.column(Operands.function, calls)))
    copies = {kernel: program.clone(program.function(kernel))[0] for kernel in called}
    for function in (*program.functions_at(calls), *copies.values()):
        for call in function.instructions(op.FunctionCall):
            if call.function in copies:
                call.function = copies[call.function].id
    return bool(calls)
