"""HIP lets a compiler fuse a multiplication with an addition. Mesa takes that as leave to reorder.

That changes the last digits of a sum, and undoes compensated summation altogether.
"""

from globargs.model.target import Target
from globargs.spirv.binary import op
from globargs.spirv.binary.enums import Decoration
from globargs.spirv.ir.program import Program

SUMMARY = "keeps floating-point sums in the order in which they were written"

_NO_LIBERTIES = 0


def run(program: Program, target: Target) -> bool:
    index, words = program.index, program.index.words
    products = {words[at + 2] for at in index.code(op.FMul)}
    stated = index.decorated(Decoration.FAST_MATH)
    unfusable = [
        words[at + 2]
        for at in index.code(op.FAdd, op.FSub)
        if products.isdisjoint(words[at + 3 : at + 5]) and words[at + 2] not in stated
    ]
    for result in unfusable:
        program.editor.add(op.Decorate, result, Decoration.FAST_MATH, _NO_LIBERTIES)
    return bool(unfusable)
