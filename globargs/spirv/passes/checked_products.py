"""llvm-spirv's stand-in for `umul.with.overflow` reports an overflow whenever the factors differ.

Unoptimised `new T[n]` works out its size that way, and so does `__builtin_mul_overflow`.
"""

from globargs.model.target import Target
from globargs.spirv.binary import op, std
from globargs.spirv.ir.builder import Builder
from globargs.spirv.ir.program import Program

SUMMARY = "corrects the translator's test for overflow in an unsigned product"

_STAND_IN = "spirv.llvm_umul_with_overflow_"


def run(program: Program, target: Target) -> bool:
    dividing = program.functions_with(op.UDiv)
    faulty = [each for each in dividing if program.index.symbol(each.id).startswith(_STAND_IN)]
    for function in faulty:
        code, (left, right) = Builder(program, function), function.parameters
        for each in code.visit(lambda each: each.opcode in (op.UDiv, op.INotEqual)):
            if each.opcode == op.INotEqual:
                high = code.standard(std.u_mul_hi, left.type, left.id, right.id)
                code.value(op.INotEqual, each.type, high, program.null(left.type), result=each.id)
    return bool(faulty)
