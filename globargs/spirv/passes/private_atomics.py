"""Mesa crashes on an atomic in private memory, where a load and a store will do."""

from globargs.model.target import Target
from globargs.spirv.binary import groups
from globargs.spirv.binary.enums import Space
from globargs.spirv.ir.builder import replace_each
from globargs.spirv.ir.code import Instruction
from globargs.spirv.ir.program import Program
from globargs.spirv.passes import atomics

SUMMARY = "turns atomics in private memory into loads and stores"


def run(program: Program, target: Target) -> bool:
    def is_private(each: Instruction) -> bool:
        return each.opcode in groups.ATOMICS and program.space_of(each.pointer) == Space.FUNCTION

    return replace_each(program, program.functions_with(*groups.ATOMICS), is_private, atomics.plain)
