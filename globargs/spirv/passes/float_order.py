"""HIP lets a compiler fuse a multiplication with an addition. Mesa takes that as leave to reorder.

That changes the last digits of a sum, and undoes compensated summation altogether.
"""

from globargs.model.target import Target
from globargs.spirv.binary import op
from globargs.spirv.binary.enums import Decoration
from globargs.spirv.binary.named import Operands
from globargs.spirv.ir.program import Program

SUMMARY = "keeps floating-point sums in the order in which they were written"

_NO_LIBERTIES = 0


def run(program: Program, target: Target) -> bool:
    index, sums = program.index, program.index.code(op.FAdd, op.FSub)
    products, stated = index.by_id(index.code(op.FMul)), index.decorated(Decoration.FAST_MATH)
    fusable = {*index.where(Operands.operand_1, products, sums)}
    fusable.update(index.where(Operands.operand_2, products, sums))
    unfusable = [r for r, at in index.by_id(sums).items() if at not in fusable and r not in stated]
    for result in unfusable:
        program.editor.add(op.Decorate, result, Decoration.FAST_MATH, _NO_LIBERTIES)
    return bool(unfusable)
