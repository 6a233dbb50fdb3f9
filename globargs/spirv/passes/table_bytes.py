"""LLVM's back end writes a zero byte as a null, which chipStar's runtime misreads in a table."""

from globargs.model.target import Target
from globargs.spirv.binary import op
from globargs.spirv.ir.program import Program

SUMMARY = "writes the zero bytes of argument tables as chipStar's runtime expects them"


def run(program: Program, target: Target) -> bool:
    nulls = program.index.views(program.index.declarations(op.ConstantNull))
    zeros = [null.id for null in nulls if program.bits(null.type) == 8]
    for zero in zeros:
        program.redeclare(zero, op.Constant, 0)
    return bool(zeros)
