"""Tidying a function after its control flow or its variables were rewritten."""

from collections.abc import Collection

from globargs.spirv.binary import op
from globargs.spirv.ir.code import Function, Instruction
from globargs.spirv.ir.flow import Graph


def drop_unreachable(function: Function) -> None:
    """Also puts each block after those that dominate it."""
    graph = Graph(function)
    function.blocks = [graph.blocks[label] for label in graph.order]
    left = set(graph.order)
    for block in function.blocks:
        sources = left.intersection(graph.predecessors[block.id])
        for phi in block.phis():
            edges = {label: value for value, label in phi.edges() if label in sources}
            phi.set_edges([(value, label) for label, value in edges.items()])


def forward_copies(function: Function) -> None:
    """Removes each copy of a value, and each phi that has only one value to choose."""
    forward(function, list(function.instructions(op.CopyObject, op.Phi)))


def forward(function: Function, candidates: Collection[Instruction]) -> None:
    """The same, for just these."""
    same: dict[int, int] = {}

    def final(value: int) -> int:
        passed = []
        while value in same:
            passed.append(value)
            value = same[value]
        same.update(dict.fromkeys(passed, value))
        return value

    before = -1
    while len(same) > before:
        before = len(same)
        for each in candidates:
            given = [v for v, _ in each.edges()] if each.opcode == op.Phi else [each.operand]
            if each.id not in same and len(values := {*map(final, given)} - {each.id}) == 1:
                (same[each.id],) = values
    function.remove({each for each in candidates if each.id in same})
    function.rename({value: final(value) for value in list(same)})
