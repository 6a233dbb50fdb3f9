"""A block must come after those that dominate it. llvm-spirv 15 misplaces some loops' exits."""

from bisect import bisect_left
from collections.abc import Sequence

from globargs.model.target import Target
from globargs.spirv.binary import groups, op
from globargs.spirv.binary.index import Index
from globargs.spirv.ir.flow import Graph, dominators_of
from globargs.spirv.ir.program import Program

SUMMARY = "puts each block after those that dominate it"


def run(program: Program, target: Target) -> bool:
    index, changed = program.index, False
    flow = index.code(op.Label, *groups.BRANCHES)
    for body in dict.fromkeys(map(program.outline.body_at, _not_yet_branched_to(index))):
        if not _is_in_order(index, flow[bisect_left(flow, body.at) : bisect_left(flow, body.end)]):
            function = program.function(body.id)
            graph = Graph(function)
            unreachable = [block for block in function.blocks if block.id not in graph.dominators]
            function.blocks = [graph.blocks[label] for label in graph.order] + unreachable
            changed = True
    return changed


def _is_in_order(index: Index, flow: Sequence[int]) -> bool:
    """From a function's labels and branches. Decoding the rest would take most of a build."""
    successors: dict[int, list[int]] = {}
    for at in flow:
        if index.opcode(at) == op.Label:
            following = successors[index.view(at).id] = []
        else:
            ids = [index.words[at + offset] for offset in index.id_offsets(at) or ()]
            following += ids if index.opcode(at) == op.Branch else ids[1:]
    places = {label: place for place, label in enumerate(successors)}
    parents = dominators_of(successors, next(iter(successors)))
    return all(places[parent] <= places[label] for label, parent in parents.items())


def _not_yet_branched_to(index: Index) -> list[int]:
    """If every block follows one of its predecessors, the order is right."""
    words, targets, found, is_entry = index.words, set[int](), [], False
    for at in index.code(op.Function, op.Label, op.Branch, op.BranchConditional, op.Switch):
        opcode = words[at] & 0xFFFF  # This visits every block of every module, so takes no views.
        if opcode == op.Label and not is_entry and words[at + 1] not in targets:
            found.append(at)
        elif opcode == op.Switch:
            targets.update(words[at + offset] for offset in index.id_offsets(at) or ())
        elif opcode in (op.Branch, op.BranchConditional):
            targets.update(words[at + 1 : min(at + 4, index.end(at))])
        is_entry = opcode == op.Function
    return found
