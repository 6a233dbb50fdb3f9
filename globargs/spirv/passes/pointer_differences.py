"""Mesa takes the distance between two local or private pointers for an unsigned number."""

from globargs.model.target import Target
from globargs.spirv.binary import op
from globargs.spirv.ir.builder import Builder, replace_each
from globargs.spirv.ir.code import Instruction
from globargs.spirv.ir.program import Program

SUMMARY = "subtracts pointers as integers"


def run(program: Program, target: Target) -> bool:
    functions = program.functions_with(op.PtrDiff)
    return replace_each(program, functions, lambda each: each.opcode == op.PtrDiff, _subtract)


def _subtract(code: Builder, each: Instruction) -> int:
    end, start = each.operand_1, each.operand_2
    distance = code.compute(op.ISub, code.address(end), code.address(start))
    if code.program.pointee(code.program.type_of(start)):
        following = code.compute(op.PtrAccessChain, start, code.like(distance, 1))
        size = code.compute(op.ISub, code.address(following), code.address(start))
        distance = code.compute(op.SDiv, distance, size)
    return code.cast(op.SConvert, each.type, distance)
