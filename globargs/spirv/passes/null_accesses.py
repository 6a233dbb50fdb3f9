"""Mesa refuses an access whose pointer is a null constant or undefined, even on a path not taken.

Clang leaves one when it specialises a function for a null argument. Mesa takes a cast of either.
"""

from globargs.model.quirks import Quirk
from globargs.model.target import Target
from globargs.spirv.analysis import pointers
from globargs.spirv.binary import groups, op
from globargs.spirv.binary.enums import ALIGNED_ACCESS, Space
from globargs.spirv.ir.builder import Builder, replace_each
from globargs.spirv.ir.code import Instruction
from globargs.spirv.ir.program import Program
from globargs.spirv.passes import idioms

SUMMARY = "casts a null or undefined pointer before an access through it"

_USERS = {op.CopyObject, op.ExtInst, *pointers.PLAIN_ACCESSES, *groups.ATOMICS}


def run(program: Program, target: Target) -> bool:
    index = program.index
    found = index.by_id(index.find(op.ConstantNull, op.Undef))
    literals = {
        result: index.opcode(at)
        for result, at in found.items()
        if program.space(index.type_at(at)) is not None
    }

    def is_at_risk(opcode: int, literal: int) -> bool:
        # An offset from null is common, and works.
        return opcode in _USERS or (opcode in groups.TYPED_CHAINS and literals[literal] == op.Undef)

    def refused(each: Instruction) -> list[int]:
        is_step = each.opcode in (op.CopyObject, *groups.TYPED_CHAINS)
        return [
            position
            for position in ((0,) if is_step else pointers.accessed(program, each))
            if each.operands[position] in literals
            and is_at_risk(each.opcode, each.operands[position])
        ]

    def cast(code: Builder, each: Instruction) -> None:
        for position in refused(each):
            each.operands[position] = _computed(code, each.operands[position], target)
        # LLVM takes null to be aligned to 2**32, which llvm-spirv writes as an invalid 0.
        if each.opcode in (op.Load, op.Store) and each.memory_operands[1:] == [0]:
            each.operands[-2:] = [each.memory_operands[0] & ~ALIGNED_ACCESS]
        code.keep(each)

    mentions = index.mentions(literals, index.code_start, len(index.words))
    users = [at for at, word, _ in mentions if is_at_risk(index.opcode(at), index.words[word])]
    return replace_each(program, program.functions_at(users), refused, cast)


def _computed(code: Builder, pointer: int, target: Target) -> int:
    is_near = code.program.space_of(pointer) in (Space.LOCAL, Space.FUNCTION)
    if Quirk.LOADS_EAGERLY in target.quirks and not is_near:
        return idioms.guarded(code, pointer)
    return code.value(op.Bitcast, code.program.type_of(pointer), pointer)
