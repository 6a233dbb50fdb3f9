"""AMD's chips before Navi run waves of 64, whatever subgroup size a kernel requires.

So each part of a wave becomes a warp of its own. That needs no memory and no barrier, and the new
code folds away on a chip that keeps the size. No chip has waves of fewer than 32.
"""

from collections import defaultdict
from functools import partial

from globargs.model.target import Target
from globargs.spirv.binary import groups, op
from globargs.spirv.binary.editor import string
from globargs.spirv.binary.enums import Mode, Space
from globargs.spirv.binary.named import Operands
from globargs.spirv.ir.builder import Builder, replace_each
from globargs.spirv.ir.code import Function, Instruction
from globargs.spirv.ir.program import Program
from globargs.spirv.passes.wide_waves.parts import NARROWEST_WAVE, Part, needs_rewriting

SUMMARY = "splits a wave into warps of the width that a kernel requires"

_MARK = "globargs.wave"
"""Names what is meant for the whole wave. To rewrite that again would be right, but wasteful."""


def run(program: Program, target: Target) -> bool:
    index, changed = program.index, False
    kernels_by_width = defaultdict(list)
    for each in index.each(op.ExecutionMode):
        if each.mode == Mode.SUBGROUP_SIZE and each.parameter in (1, 2, 4, 8, 16, 32):
            kernels_by_width[each.parameter].append(each.function)
            if each.parameter < NARROWEST_WAVE:
                program.editor.put(each.at, Operands.parameter, NARROWEST_WAVE)
                changed = True
    users = _users(program) if kernels_by_width else set()
    # All copies are made before any function is changed.
    owned = {width: _own(program, kernels, users) for width, kernels in kernels_by_width.items()}
    for width, functions in owned.items():
        changed |= replace_each(
            program, functions, partial(_is_wanted, program), partial(_rewrite, width)
        )
        for function in functions:
            _mark(program, function)
    return changed


def _mark(program: Program, function: Function) -> None:
    for each in function.instructions():
        if _is_wanted(program, each) or _is_new_read(program, each):
            program.editor.add(op.Name, each.id, *string(_MARK))


def _is_wanted(program: Program, each: Instruction) -> bool:

    return needs_rewriting(program, each) and program.index.symbol(each.id) != _MARK


def _is_new_read(program: Program, each: Instruction) -> bool:
    """Of a built-in that the index does not have yet."""
    is_new = each.opcode == op.Load and each.pointer in program.editor.declared
    return is_new and program.space_of(each.pointer) == Space.INPUT


def _rewrite(width: int, code: Builder, each: Instruction) -> int:
    return Part(code, width).build(each)


def _users(program: Program) -> set[int]:
    """The functions that hold something to rewrite."""
    index = program.index
    loads = index.where(Operands.pointer, Part.built_ins(program), index.code(op.Load))
    candidates = program.functions_at([*loads, *index.code(*groups.SCOPED_GROUPS, *Part.INTEL)])
    is_wanted = partial(_is_wanted, program)
    return {each.id for each in candidates if any(map(is_wanted, each.instructions()))}


def _own(program: Program, kernels: list[int], users: set[int]) -> list[Function]:
    """What the kernels reach on the way to `users`, copied if other kernels reach it too."""
    outline = program.outline
    shared = outline.reached(outline.entry_points.keys() - set(kernels))
    affected = [f for f in sorted(outline.reached(kernels)) if outline.reached([f]) & users]
    own = {f: program.function(f) for f in affected}
    own |= {f: program.clone(own[f])[0] for f in affected if f in shared and f not in kernels}
    for function in own.values():
        function.rename({original: copy.id for original, copy in own.items()})
    return list(own.values())
