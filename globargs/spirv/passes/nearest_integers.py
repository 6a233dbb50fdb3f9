"""Mesa converts a double to the nearest integer through `rint`. `whole_doubles` must see that."""

from globargs.model.target import Target
from globargs.spirv.binary import op, std
from globargs.spirv.binary.enums import Decoration, Rounding
from globargs.spirv.ir.builder import Builder, replace_each
from globargs.spirv.ir.code import Instruction
from globargs.spirv.ir.program import Program

SUMMARY = "converts a double to the nearest integer by way of rint"


def run(program: Program, target: Target) -> bool:
    index = program.index
    roundings = index.decorated(Decoration.ROUNDING)
    nearest = {
        result: at
        for result, at in index.by_id(index.code(op.ConvertFToS, op.ConvertFToU)).items()
        if result in roundings and index.view(roundings[result]).parameter == Rounding.TO_NEAREST
    }

    def is_wanted(each: Instruction) -> bool:
        if each.id not in nearest:
            return False
        return program.bits(program.scalar_type(program.type_of(each.operand))) == 64

    return replace_each(program, program.functions_at(nearest.values()), is_wanted, _in_two_steps)


def _in_two_steps(code: Builder, conversion: Instruction) -> int:
    program, real = code.program, conversion.operand
    whole = code.standard(std.rint, program.type_of(real), real)
    result = code.value(conversion.opcode, conversion.type, whole)
    if conversion.id in program.index.decorated(Decoration.SATURATED):
        code.editor.add(op.Decorate, result, Decoration.SATURATED)
    code.editor.forgotten.add(conversion.id)
    return result
