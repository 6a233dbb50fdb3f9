"""Mesa clamps a float that is too large for a `char` or a `short`, where HIP's platforms wrap.

C++ leaves the result undefined, but image code counts on it.
"""

from globargs.model.target import Target
from globargs.spirv.binary import op
from globargs.spirv.ir.builder import Builder
from globargs.spirv.ir.code import Instruction
from globargs.spirv.ir.program import Program

SUMMARY = "converts floats to 8- and 16-bit integers by way of 32 bits"

_CONVERSIONS = (op.ConvertFToU, op.ConvertFToS)


def run(program: Program, target: Target) -> bool:
    index, words = program.index, program.index.words
    # A decoration asks for saturation, or for another rounding.
    narrow = {
        words[at + 2]: at
        for at in index.code(*_CONVERSIONS)
        if program.bits(words[at + 1]) in (8, 16) and not program.decorations(words[at + 2])
    }

    def is_narrow(each: Instruction) -> bool:
        return each.id in narrow

    for function in program.functions_at(narrow.values()):
        code = Builder(program, function)
        for each in code.visit(is_narrow):
            wide = code.value(op.ConvertFToS, program.editor.integer_type(32), *each.operands)
            code.value(op.UConvert, each.type, wide, result=each.id)
    return bool(narrow)
