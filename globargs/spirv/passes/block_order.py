"""A block must come after those that dominate it. llvm-spirv 15 misplaces some loops' exits."""

from globargs.model.target import Target
from globargs.spirv.binary.outline import Shape
from globargs.spirv.ir.flow import dominators_of, put_in_order
from globargs.spirv.ir.program import Program

SUMMARY = "puts each block after those that dominate it"


def run(program: Program, target: Target) -> bool:
    found = program.outline.shapes
    misplaced = [body for shape in found if not _is_in_order(shape) for body in found[shape]]
    for body in misplaced:
        put_in_order(program.function(body.id))
    return bool(misplaced)


def _is_in_order(shape: Shape) -> bool:
    ahead = {to for block, following in enumerate(shape) for to in following if to > block}
    if len(ahead) == len(shape) - 1:  # Every block follows one that branches to it.
        return True
    parents = dominators_of(dict(enumerate(shape)), 0)
    return all(parent <= block for block, parent in parents.items())
