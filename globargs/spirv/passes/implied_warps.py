"""Two ways for HIP code to count on warps of 32, for which chipStar requires no width.

One is `__syncwarp`. The older one is volatile shared memory, with a warp's threads in step.
Here both get that width, and the second a warp's barrier before each access, for warps to emulate.
"""

from itertools import pairwise

from globargs.model.target import Target
from globargs.spirv.analysis import collectives, pointers
from globargs.spirv.binary import op
from globargs.spirv.binary.enums import Capability, Mode, Scope, Space
from globargs.spirv.binary.index import View
from globargs.spirv.ir.builder import Builder, replace_each
from globargs.spirv.ir.code import Function, Instruction
from globargs.spirv.ir.program import Program
from globargs.spirv.passes.exchange import barrier

SUMMARY = "keeps a warp's threads in step at `__syncwarp` and in volatile shared memory"

_WIDTH = 32
_VOLATILE = 1
_SYCL = 4
_WITH_SUBGROUP_SIZE = 0x10100


def run(program: Program, target: Target) -> bool:
    index, outline, editor = program.index, program.outline, program.editor
    if any(each.source_language == _SYCL for each in index.each(op.Source)):
        return False
    accesses = index.views(index.code(op.Load, op.Store))
    volatile = program.functions_at(each.at for each in accesses if each.memory_access & _VOLATILE)
    stepped = {function.id for function in volatile if _keep_in_step(program, function)}
    barriers = index.views(index.code(op.ControlBarrier))
    syncing = stepped.union(outline.body_at(b.at).id for b in barriers if _is_of_warp(program, b))

    stated = {m.function for m in index.each(op.ExecutionMode) if m.mode == Mode.SUBGROUP_SIZE}
    kernels = [
        k for k in outline.entry_points if k not in stated and outline.reached([k]) & syncing
    ]
    for kernel in kernels:
        editor.words[1] = max(index.version, _WITH_SUBGROUP_SIZE)
        editor.require(Capability.SUBGROUP_DISPATCH)
        editor.add(op.ExecutionMode, kernel, Mode.SUBGROUP_SIZE, _WIDTH)
    return bool(stepped or kernels)


def _is_of_warp(program: Program, each: Instruction | View) -> bool:
    return collectives.scope(program, each) == Scope.SUBGROUP


def _keep_in_step(program: Program, function: Function) -> bool:
    def is_bare(before: Instruction, each: Instruction) -> bool:
        if each.opcode not in (op.Load, op.Store) or not each.memory_access & _VOLATILE:
            return False
        spaces = map(program.space_of, (each.pointer, pointers.root(program, each.pointer)))
        return Space.LOCAL in spaces and not _is_of_warp(program, before)

    pairs = pairwise([function.head, *function.instructions()])
    bare = {each for before, each in pairs if is_bare(before, each)}

    def precede(code: Builder, access: Instruction) -> None:
        barrier(code, Scope.SUBGROUP)
        code.keep(access)

    return replace_each(program, [function], bare.__contains__, precede)
