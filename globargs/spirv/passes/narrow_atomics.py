"""AMD's compiler makes a misaligned 64-bit atomic of one with 8 or 16 bits.

Each becomes a compare-and-swap loop on the aligned word that holds it, which leaves the other bytes
as it finds them. Plain atomic loads and stores of that size work.
"""

from globargs.model.target import Target
from globargs.spirv.binary import groups, op
from globargs.spirv.ir.builder import Builder, replace_each
from globargs.spirv.ir.code import Instruction
from globargs.spirv.ir.numbers import Number
from globargs.spirv.ir.program import Program
from globargs.spirv.passes import atomics, idioms

SUMMARY = "turns atomics of 8 and 16 bits into loops on a whole word"

_UPDATES = frozenset(groups.ATOMICS) - {op.AtomicLoad, op.AtomicStore, op.AtomicFlagClear}


def run(program: Program, target: Target) -> bool:
    def is_narrow(type_id: int) -> bool:
        return program.bits(type_id) in (8, 16)

    index = program.index
    found = [at for at in index.code(*_UPDATES) if is_narrow(index.type_at(at))]
    return replace_each(
        program,
        program.functions_at(found),
        lambda each: each.opcode in _UPDATES and is_narrow(each.type),
        _in_word,
    )


def _in_word(code: Builder, atomic: Instruction) -> int:
    program, editor = code.program, code.editor
    bits, word = program.bits(atomic.type), editor.integer_type(32)
    offset = Number(code, code.address(atomic.pointer)) & 3
    as_bytes = idioms.pointing_to(code, atomic.pointer, editor.integer_type(8))
    place = idioms.pointing_to(code, code.compute(op.PtrAccessChain, as_bytes, (-offset).id), word)
    shift = offset.resized(32) * 8

    def part_of(whole: int) -> int:
        return code.cast(op.Bitcast, atomic.type, (Number(code, whole) >> shift).resized(bits).id)

    def with_new_part(whole: int) -> int:
        old = part_of(whole)
        before, after = (
            Number(code, code.cast(op.Bitcast, editor.integer_type(bits), value))
            for value in (old, atomics.updated(code, atomic, old))
        )
        return (Number(code, whole) ^ (before ^ after).resized(32) << shift).id

    semantics = atomic.equal if atomic.opcode in atomics.COMPARING else atomic.semantics
    return part_of(
        idioms.update_atomically(code, place, word, atomic.memory, semantics, with_new_part)
    )
