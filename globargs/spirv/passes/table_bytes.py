"""LLVM's back end writes a zero byte as a null, which chipStar's runtime misreads in a table."""

from globargs.model.target import Target
from globargs.spirv.binary import op
from globargs.spirv.ir.program import Program

SUMMARY = "writes the zero bytes of argument tables as chipStar's runtime expects them"


def run(program: Program, target: Target) -> bool:
    words = program.index.words
    nulls = program.index.declarations(op.ConstantNull)
    zeros = [words[at + 2] for at in nulls if program.bits(words[at + 1]) == 8]
    for zero in zeros:
        program.redeclare(zero, op.Constant, 0)
    return bool(zeros)
