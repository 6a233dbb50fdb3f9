"""A block must come after those that dominate it. llvm-spirv 15 misplaces some loops' exits."""

from globargs.model.target import Target
from globargs.spirv.binary import op
from globargs.spirv.binary.index import Index
from globargs.spirv.ir.flow import Graph
from globargs.spirv.ir.program import Program

SUMMARY = "puts each block after those that dominate it"


def run(program: Program, target: Target) -> bool:
    changed = False
    for function in program.functions_at(_not_yet_branched_to(program.index)):
        graph = Graph(function)
        places = {block.id: place for place, block in enumerate(function.blocks)}
        if any(places[parent] > places[label] for label, parent in graph.dominators.items()):
            unreachable = [block for block in function.blocks if block.id not in graph.dominators]
            function.blocks = [graph.blocks[label] for label in graph.order] + unreachable
            changed = True
    return changed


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
