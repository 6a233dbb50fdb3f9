"""llvm-spirv declares an array of arrays of pointers twice, and takes one for the other."""

from collections import Counter
from collections.abc import Container

from globargs.model.target import Target
from globargs.spirv.binary import groups, op
from globargs.spirv.binary.named import Operands
from globargs.spirv.ir.builder import Builder, replace_each
from globargs.spirv.ir.code import Instruction
from globargs.spirv.ir.program import Program

SUMMARY = "corrects access chains and constants that mix up two declarations of one array type"


def run(program: Program, target: Target) -> bool:
    index = program.index
    arrays = {each.id: (each.element_type, each.length) for each in index.each(op.TypeArray)}
    counts = Counter(arrays.values())
    repeated = {array for array, shape in arrays.items() if counts[shape] > 1}
    pointers = {each.id for each in index.each(op.TypePointer) if each.pointee in repeated}
    chains = (at for at in index.code(*groups.TYPED_CHAINS) if index.type_at(at) in pointers)

    def is_wrong(each: Instruction) -> bool:
        is_suspect = each.type in pointers and each.opcode in groups.TYPED_CHAINS
        return is_suspect and _reached(program, each) in repeated - {program.pointee(each.type)}

    has_retyped = _retype_nulls(program, arrays)
    return replace_each(program, program.functions_at(chains), is_wrong, _recast) or has_retyped


def _retype_nulls(program: Program, arrays: Container[int]) -> bool:
    """No array may be cast. One with addresses is rewritten anyway, but one of zeros stays."""
    index, changed = program.index, False
    for each in index.each(op.SpecConstantOp):
        if each.type in arrays and each.operation == op.Bitcast:
            (source,) = each.after(Operands.operation)
            if program.definition(source).opcode == op.ConstantNull:
                program.redeclare(each.id, op.ConstantNull)
                changed = True
    return changed


def _recast(code: Builder, chain: Instruction) -> None:
    space = code.program.definition(chain.type).storage_class
    right = code.editor.pointer_type(space, _reached(code.program, chain))
    made = code.value(chain.opcode, right, *chain.operands)
    code.value(op.Bitcast, chain.type, made, result=chain.id)


def _reached(program: Program, chain: Instruction) -> int:
    held = program.pointee(program.type_of(chain.base))
    for step in chain.indexes:
        declared = program.definition(held)
        is_struct = declared.opcode == op.TypeStruct
        held = declared.members[program.number(step) or 0] if is_struct else declared.element_type
    return held
