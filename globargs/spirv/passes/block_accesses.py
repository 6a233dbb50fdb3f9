"""Only Intel's chips have a subgroup's block reads and writes, which SYCL's `group_load` becomes.

Each work-item can move its own elements, which lie a subgroup's width apart.
"""

from globargs.model.target import Target
from globargs.spirv.binary import op
from globargs.spirv.binary.enums import BuiltIn
from globargs.spirv.ir.builder import Builder, replace_each
from globargs.spirv.ir.code import Instruction
from globargs.spirv.ir.numbers import Number
from globargs.spirv.ir.program import Program

SUMMARY = "turns a subgroup's block reads and writes into plain ones"

_ACCESSES = (op.SubgroupBlockReadINTEL, op.SubgroupBlockWriteINTEL)


def run(program: Program, target: Target) -> bool:
    functions = program.functions_with(*_ACCESSES)
    program.withdraw(["SubgroupBufferBlockIOINTEL"])
    return replace_each(program, functions, lambda each: each.opcode in _ACCESSES, _build)


def _build(code: Builder, each: Instruction) -> int:
    program = code.program
    pointer, *written = each.operands
    whole = program.type_of(*written) if written else each.type
    space = program.space_of(pointer)
    assert space is not None
    pointer_type = program.editor.pointer_type(space, program.scalar_type(whole))
    start = code.cast(op.Bitcast, pointer_type, pointer)
    lane, width = (
        Number(code, code.load(program.built_in(which))).resized(32)
        for which in (BuiltIn.SUBGROUP_LOCAL_ID, BuiltIn.SUBGROUP_MAX_SIZE)
    )

    def place(component: int) -> int:
        return code.value(op.PtrAccessChain, pointer_type, start, (lane + width * component).id)

    if written:
        for component, value in enumerate(code.components(*written)):
            code.do(op.Store, place(component), value)
        return 0
    shape = program.definition(whole)
    count = shape.component_count if shape.opcode == op.TypeVector else 1
    return code.assemble(whole, [code.load(place(component)) for component in range(count)])
