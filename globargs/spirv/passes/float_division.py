"""HIP rounds a division of floats correctly. radeonsi multiplies by an estimate of the inverse.

OpenCL allows that, but it makes 41.0f / 41.0f less than one.
"""

from globargs.model.target import Target
from globargs.spirv.binary import op
from globargs.spirv.binary.enums import Decoration
from globargs.spirv.ir.program import Program
from globargs.spirv.passes.numerics import division
from globargs.spirv.passes.numerics.substitution import DIVIDE, substitute

SUMMARY = "rounds divisions of floats correctly"

_ALLOWS_INVERSE = 0x8 | 0x10


def run(program: Program, target: Target) -> bool:
    index = program.index
    marks = index.decorated(Decoration.FAST_MATH)
    divisions = [
        at
        for result, at in index.by_id(index.code(op.FDiv)).items()
        if result not in marks or not index.view(marks[result]).parameter & _ALLOWS_INVERSE
    ]
    table = {(DIVIDE, 32): division.divide}
    return substitute(program, "float_division", table, divisions, if_fuses=True)
