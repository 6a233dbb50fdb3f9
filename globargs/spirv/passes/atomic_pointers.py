"""A compare-and-swap needs a pointer to its own type.

For OpenCL C 3.0 without generic pointers, llvm-spirv gives it a pointer to bytes.
"""

from globargs.model.target import Target
from globargs.spirv.binary import op
from globargs.spirv.binary.editor import Code
from globargs.spirv.binary.named import Operands
from globargs.spirv.ir.program import Program
from globargs.spirv.passes.atomics import COMPARING

SUMMARY = "gives a compare-and-swap a pointer of the right type"


def run(program: Program, target: Target) -> bool:
    index, changed = program.index, False
    casts = index.by_id(index.code(op.Bitcast))
    for each in index.views(index.where(Operands.pointer, casts, index.code(*COMPARING))):
        given = index.view(casts[each.pointer]).type
        if program.pointee(given) not in (each.type, 0):
            editor, space = program.editor, program.definition(given).storage_class
            code, changed = Code(editor), True
            pointer = code.value(op.Bitcast, editor.pointer_type(space, each.type), each.pointer)
            editor.insert(each.at, code.words)
            editor.put(each.at, Operands.pointer, pointer)
    return changed
