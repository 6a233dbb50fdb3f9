"""A barrier that some threads of a block do not reach, as after `if (i >= n) return`.

A GPU waits only for the threads that are left. llvmpipe ends the whole block with the first of its
subgroups that finishes, and it counts a subgroup's barrier as one of the block's.
"""

from globargs.model.target import Target
from globargs.spirv.analysis import collectives, uniformity
from globargs.spirv.binary import op
from globargs.spirv.binary.enums import Scope
from globargs.spirv.ir.builder import Builder, replace_each
from globargs.spirv.ir.code import Instruction
from globargs.spirv.ir.program import Program
from globargs.spirv.passes.turns import Turns, has_turns

SUMMARY = "lets a block go on past a barrier after some of its threads have returned"


def run(program: Program, target: Target) -> bool:
    outline, turns, changed = program.outline, Turns(program), False
    holders = {outline.body_at(at).id for at in program.index.code(op.ControlBarrier)}
    uneven = {
        kernel: _uneven(program, kernel, reached)
        for kernel in outline.entry_points
        if (reached := holders & outline.reached([kernel])) and not has_turns(program, kernel)
    }
    for kernel, barriers in uneven.items():
        if any(collectives.scope(program, each) != Scope.SUBGROUP for each in barriers):
            turns.enclose(program.function(kernel))
            changed = True
    every = {each for barriers in uneven.values() for each in barriers}

    def is_of_subgroup(each: Instruction) -> bool:
        return each in every and collectives.scope(program, each) == Scope.SUBGROUP

    functions = map(program.function, sorted(holders) if every else ())
    return replace_each(program, functions, is_of_subgroup, _fence) or changed


def _uneven(program: Program, kernel: int, holders: set[int]) -> list[Instruction]:
    divergent = uniformity.divergent_blocks(program, kernel)
    blocks = (b for f in holders for b in program.function(f).blocks if b.id in divergent)
    return [each for b in blocks for each in b.instructions if each.opcode == op.ControlBarrier]


def _fence(code: Builder, barrier: Instruction) -> None:
    """A subgroup is one vector, whose lanes never get ahead of each other."""
    code.do(op.MemoryBarrier, barrier.memory, barrier.semantics)
