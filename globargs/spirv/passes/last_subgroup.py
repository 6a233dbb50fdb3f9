"""The last subgroup of a work-group may be short. Mesa gives it the size of the others."""

from globargs.model.target import Target
from globargs.spirv.binary import op
from globargs.spirv.binary.enums import BuiltIn
from globargs.spirv.binary.named import Operands
from globargs.spirv.ir.builder import Builder, replace_each
from globargs.spirv.ir.code import Instruction
from globargs.spirv.ir.numbers import Number
from globargs.spirv.ir.program import Program
from globargs.spirv.passes import idioms

SUMMARY = "gives the last subgroup of a block its real size"


def run(program: Program, target: Target) -> bool:
    index = program.index
    sizes = {v for v, kind in index.built_ins.items() if kind == BuiltIn.SUBGROUP_SIZE}
    loads = index.by_id(index.where(Operands.pointer, sizes, index.code(op.Load)))
    functions = program.functions_at(loads.values())
    return replace_each(program, functions, lambda each: each.id in loads, _size)


def _size(code: Builder, load: Instruction) -> int:
    width, subgroup = (
        Number(code, code.load(code.program.built_in(which))).resized(32)
        for which in (BuiltIn.SUBGROUP_MAX_SIZE, BuiltIn.SUBGROUP_ID)
    )
    size = (idioms.block_size(code) - subgroup * width).at_most(width)
    return code.cast(op.UConvert, load.type, size.id)
