"""llvmpipe ignores the subgroup size that a kernel requires, so shuffles and votes go wrong.

They are emulated in local memory, with barriers. That is sound only if every work-item of the block
reaches each of them. Any other such kernel gets a warning.
"""

from globargs.model.target import Target
from globargs.spirv.analysis import uniformity
from globargs.spirv.binary import op
from globargs.spirv.binary.enums import Mode
from globargs.spirv.ir.builder import Builder
from globargs.spirv.ir.code import Instruction
from globargs.spirv.ir.program import Program
from globargs.spirv.passes.warps import emulate
from globargs.support.names import show

SUMMARY = "emulates the warp width that a kernel requires"


def run(program: Program, target: Target) -> bool:
    changed = False
    for each in program.index.each(op.ExecutionMode):
        if each.mode == Mode.SUBGROUP_SIZE and each.parameter not in target.subgroup_sizes:
            kernel, width = each.function, each.parameter
            if not (uses := _uses(program, kernel)):
                continue
            if why := _hindrance(program, kernel, uses, width):
                program.warnings.append(
                    f"{show(program.outline.name(kernel))} needs warps of {width} threads, "
                    f"this device runs {target.subgroup_sizes[0]}, and {why}; "
                    "its results may be wrong"
                )
            else:
                _emulate(program, kernel, uses, width)
                program.editor.remove(each.at)
                changed = True
    return changed


Uses = dict[int, list[tuple[int, Instruction]]]
"""By function, each instruction that depends on the width, with its block."""


def _uses(program: Program, kernel: int) -> Uses:
    found = {
        result: [
            (block.id, each)
            for block in program.function(result).blocks
            for each in block.instructions
            if emulate.depends_on_width(program, each)
        ]
        for result in sorted(program.outline.reached([kernel]))
    }
    return {result: uses for result, uses in found.items() if uses}


def _hindrance(program: Program, kernel: int, uses: Uses, width: int) -> str:
    if width > emulate.MOST_LANES:
        return f"globargs emulates at most {emulate.MOST_LANES}"
    collective = [use for found in uses.values() for use in found if use[1].opcode != op.Load]
    if not all(emulate.is_supported(program, each) for found in uses.values() for _, each in found):
        return "it uses a subgroup operation that globargs cannot emulate"
    divergent = uniformity.divergent_blocks(program, kernel) if collective else set()
    if any(block in divergent for block, _ in collective):
        return (
            "they cannot be emulated, since some threads of a block may not reach a warp operation"
        )
    return ""


def _emulate(program: Program, kernel: int, uses: Uses, width: int) -> None:
    """In copies of the functions, which other kernels may share."""
    outline = program.outline
    affected = [f for f in sorted(outline.reached([kernel])) if outline.reached([f]) & uses.keys()]
    copies = {f: program.clone(program.function(f))[0] for f in affected if f != kernel}
    exchange = emulate.exchange_for(program, [each for found in uses.values() for _, each in found])
    for function in (program.function(kernel), *copies.values()):
        function.rename({original: copy.id for original, copy in copies.items()})
        code = Builder(program, function)
        for each in code.visit(lambda each: emulate.depends_on_width(program, each)):
            code.define(each, emulate.Warp(code, width, exchange).build(each))
