"""`wrap` disguises some addresses for llvmpipe's sake. On a Radeon that only costs time."""

from functools import partial

from globargs.model.target import Target
from globargs.spirv.analysis import pointers
from globargs.spirv.binary import op
from globargs.spirv.binary.enums import BuiltIn
from globargs.spirv.ir.builder import Builder, replace_each
from globargs.spirv.ir.code import Instruction
from globargs.spirv.ir.program import Program
from globargs.spirv.passes import idioms

SUMMARY = "undoes what keeps llvmpipe from loading too early, which a Radeon does not need"


def run(program: Program, target: Target) -> bool:
    def plain(code: Builder, cast: Instruction) -> int:
        return code.cast(op.Bitcast, cast.type, _disguised(program, cast))

    functions = program.functions_with(op.ConvertUToPtr)
    return replace_each(program, functions, partial(_disguised, program), plain)


def _disguised(program: Program, cast: Instruction) -> int:
    """The pointer that `idioms.per_lane` made this of, or 0."""
    if cast.opcode != op.ConvertUToPtr:
        return 0
    choice = program.definition(cast.operand)
    if choice.opcode != op.Select:
        return 0
    test, decoy = map(program.definition, (choice.condition, choice.object_1))
    if (test.opcode, decoy.opcode) != (op.IEqual, op.CompositeExtract):
        return 0
    ids = program.definition(decoy.composite)
    pointer = pointers.pointer_behind(program, choice.object_2) or 0
    is_ours = (
        test.operand_1 == choice.object_2
        and program.number(test.operand_2) == idioms.NO_ADDRESS % (1 << program.address_bits)
        and ids.opcode == op.Load
        and program.index.built_ins.get(ids.pointer) == BuiltIn.LOCAL_ID
    )
    is_same_space = pointer and program.space_of(pointer) == program.space(cast.type)
    return pointer if is_ours and is_same_space else 0
