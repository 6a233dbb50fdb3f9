"""llvm-spirv declares an array of arrays of pointers twice, and takes one for the other."""

from collections import Counter

from globargs.model.target import Target
from globargs.spirv.binary import groups, op
from globargs.spirv.ir.builder import Builder
from globargs.spirv.ir.code import Instruction
from globargs.spirv.ir.program import Program

SUMMARY = "corrects access chains that mix up two declarations of one array type"


def run(program: Program, target: Target) -> bool:
    index, changed = program.index, False
    arrays = {index.words[at + 1]: tuple(index.tail(at, 2)) for at in index.find(op.TypeArray)}
    counts = Counter(arrays.values())
    repeated = {array for array, shape in arrays.items() if counts[shape] > 1}
    pointers = {
        index.words[at + 1] for at in index.find(op.TypePointer) if index.words[at + 3] in repeated
    }
    chains = (at for at in index.code(*groups.TYPED_CHAINS) if index.words[at + 1] in pointers)
    for function in program.functions_at(chains) if pointers else ():
        wrong = {
            chain: reached
            for chain in function.instructions(*groups.TYPED_CHAINS)
            if chain.type in pointers
            and (reached := _reached(program, chain)) in repeated - {program.pointee(chain.type)}
        }
        if wrong:
            code, changed = Builder(program, function), True
            for chain in code.visit(wrong.__contains__):
                space = program.definition(chain.type).operands[0]
                right = program.editor.pointer_type(space, wrong[chain])
                made = code.value(chain.opcode, right, *chain.operands)
                code.value(op.Bitcast, chain.type, made, result=chain.id)
    return changed


def _reached(program: Program, chain: Instruction) -> int:
    held = program.pointee(program.type_of(chain.operands[0]))
    for step in chain.operands[1 + (chain.opcode in groups.ELEMENT_CHAINS) :]:
        declared = program.definition(held)
        position = program.number(step) if declared.opcode == op.TypeStruct else 0
        held = declared.operands[position or 0]
    return held
