"""Mesa clamps a float that is too large for a `char` or a `short`, where HIP's platforms wrap.

C++ leaves the result undefined, but image code counts on it.
"""

from globargs.model.target import Target
from globargs.spirv.binary import op
from globargs.spirv.ir.builder import Builder, replace_each
from globargs.spirv.ir.code import Instruction
from globargs.spirv.ir.program import Program

SUMMARY = "converts floats to 8- and 16-bit integers by way of 32 bits"

_CONVERSIONS = (op.ConvertFToU, op.ConvertFToS)


def run(program: Program, target: Target) -> bool:
    index = program.index
    # A decoration asks for saturation, or for another rounding.
    narrow = {
        result: at
        for result, at in index.by_id(index.code(*_CONVERSIONS)).items()
        if program.bits(index.type_at(at)) in (8, 16) and not program.decorations(result)
    }
    functions = program.functions_at(narrow.values())
    return replace_each(program, functions, lambda each: each.id in narrow, _in_two_steps)


def _in_two_steps(code: Builder, conversion: Instruction) -> None:
    wide = code.value(op.ConvertFToS, code.editor.integer_type(32), conversion.operand)
    code.value(op.UConvert, conversion.type, wide, result=conversion.id)
