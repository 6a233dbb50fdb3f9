"""llvmpipe ignores the subgroup size that a kernel requires, so shuffles and votes go wrong.

They are emulated in local memory, with barriers. Where some work-items of the block may not reach
one, the rest first wait for each other.
"""

from collections.abc import Callable, Set
from functools import partial

from globargs.model.target import Target
from globargs.spirv.analysis import uniformity
from globargs.spirv.binary import op
from globargs.spirv.binary.enums import Mode
from globargs.spirv.ir.builder import Builder
from globargs.spirv.ir.code import Function, Instruction
from globargs.spirv.ir.program import Program
from globargs.spirv.passes.turns import Turns
from globargs.spirv.passes.warps import emulate, stops
from globargs.support.names import show

SUMMARY = "emulates the warp width that a kernel requires"

_ON_BOTH_SIDES = "it has warp operations on both sides of a branch, which may split a warp"


def run(program: Program, target: Target) -> bool:
    changed, turns = False, Turns(program)
    for each in program.index.each(op.ExecutionMode):
        if each.mode == Mode.SUBGROUP_SIZE and each.parameter not in target.subgroup_sizes:
            kernel = _Kernel(program, each.function, each.parameter)
            if not kernel.uses:
                continue
            if not (doubt := kernel.hindrance()):
                doubt = "" if kernel.emulate(turns) else _ON_BOTH_SIDES
                program.editor.remove(each.at)
                changed = True
            if doubt:
                program.warnings.append(
                    f"{show(program.outline.name(each.function))} needs warps of {each.parameter} "
                    f"threads, this device runs {target.subgroup_sizes[0]}, and {doubt}; "
                    "its results may be wrong"
                )
    return changed


class _Kernel:
    def __init__(self, program: Program, kernel: int, width: int) -> None:
        self._program = program
        self._id = kernel
        self._width = width
        self._reached = sorted(program.outline.reached([kernel]))
        self._depends = partial(emulate.depends_on_width, program)
        self.uses = [
            each
            for result in self._reached
            for each in filter(self._depends, program.function(result).instructions())
        ]

    def hindrance(self) -> str:
        if self._width > emulate.MOST_LANES:
            return f"globargs emulates at most {emulate.MOST_LANES}"
        if not all(map(emulate.is_supported, self.uses)):
            return "it uses a subgroup operation that globargs cannot emulate"
        return ""

    def emulate(self, turns: Turns) -> bool:
        """In copies of the functions, which other kernels may share. False if there is a doubt."""
        program, kernel = self._program, self._program.function(self._id)
        divergent = self._divergent()
        meeting = self._reaching(partial(stops.is_meeting, program)) if divergent else []
        is_certain = stops.Stops(program, meeting).are_in_order(divergent)

        affected = self._reaching(self._depends)
        originals = {function.id: function for function in (*affected, *meeting)}
        copies = {f.id: f if f is kernel else program.clone(f)[0] for f in originals.values()}
        for function in copies.values():
            function.rename({original: copy.id for original, copy in copies.items()})
        stops.Stops(program, [copies[function.id] for function in meeting]).add(turns)

        memory = emulate.memory_for(program, self.uses)
        for function in copies.values():
            code = Builder(program, function)
            for each in code.visit(self._depends):
                code.define(each, emulate.Warp(code, self._width, memory).build(each))
        if meeting:
            emulate.begin(program, kernel, memory)
            turns.enclose(kernel)
        return is_certain

    def _divergent(self) -> Set[int]:
        """Nothing, if all work-items reach each warp operation."""
        program = self._program
        is_collective = partial(emulate.is_collective, program)
        blocks = (block for f in self._reached for block in program.function(f).blocks)
        held = {block.id for block in blocks if any(map(is_collective, block.instructions))}
        divergent = uniformity.divergent_blocks(program, self._id) if held else set()
        return divergent if divergent & held else set()

    def _reaching(self, test: Callable[[Instruction], bool]) -> list[Function]:
        """The functions that hold or call such an instruction, each after its callees."""
        function = self._program.function
        holders = {f for f in self._reached if any(map(test, function(f).instructions()))}
        below = {f: self._program.outline.reached([f]) for f in self._reached}
        found = [f for f in self._reached if below[f] & holders]
        return list(map(function, sorted(found, key=lambda f: len(below[f]))))
