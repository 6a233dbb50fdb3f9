"""Mesa may never finish a loop that can be entered at two places, as after a `goto` into it.

Such a loop gets a new first block, which passes control on to the place that was meant.
"""

from collections import defaultdict
from collections.abc import Sequence

from globargs.model.target import Target
from globargs.plan.callgraph import cycles
from globargs.spirv.binary import op
from globargs.spirv.binary.outline import Shape
from globargs.spirv.ir.builder import Builder
from globargs.spirv.ir.flow import Edges, Graph, put_in_order
from globargs.spirv.ir.program import Program

SUMMARY = "gives each loop a single entry"


def run(program: Program, target: Target) -> bool:
    found = program.outline.shapes
    tangled = [body.at for shape in found if _is_tangled(shape) for body in found[shape]]
    changed = False
    for function in program.functions_at(sorted(tangled)):
        function.drop_merge_hints()
        graph = Graph(function)
        while entries := _entries({label: graph.successors[label] for label in graph.order}):
            _join(Builder(program, function), graph, entries)
            graph, changed = put_in_order(function), True
    return changed


def _is_tangled(shape: Shape) -> bool:
    goes_back = any(to <= block for block, following in enumerate(shape) for to in following)
    return goes_back and bool(_entries(dict(enumerate(shape))))


def _entries(edges: Edges) -> list[int]:
    """Those of an outermost loop that has several. Empty if there is no such loop."""
    sources = defaultdict(list)
    for label, following in edges.items():
        for successor in following:
            sources[successor].append(label)
    regions = [set(edges)]
    while regions:
        region = regions.pop()
        for loop in map(set, cycles({b: [s for s in edges[b] if s in region] for b in region})):
            entries = sorted(label for label in loop if not loop.issuperset(sources[label]))
            if len(entries) > 1:
                return entries
            if entries and len(loop) > 2:
                regions.append(loop - {*entries})
    return []


def _join(code: Builder, graph: Graph, entries: Sequence[int]) -> None:
    editor, hub = code.editor, code.editor.new_id()
    # By the new block that stands for each edge into an entry, the edge's two ends.
    arrivals = {
        editor.new_id(): (source, entry)
        for entry in entries
        for source in graph.predecessors[entry]
    }
    for label, (source, entry) in arrivals.items():
        graph.blocks[source].instructions[-1].rename({entry: label})
        code.start(label)
        code.do(op.Branch, hub)
    code.start(hub)
    for entry in entries:
        for phi in graph.blocks[entry].phis():
            graph.blocks[entry].instructions.remove(phi)
            values = {(source, entry): value for value, source in phi.edges()}
            unused = code.program.constant(op.Undef, phi.type)
            phi.set_edges([(values.get(edge, unused), label) for label, edge in arrivals.items()])
            code.keep(phi)
    choices = [
        word
        for label, (_, entry) in arrivals.items()
        for word in (editor.integer(32, entries.index(entry)), label)
    ]
    choice = code.value(op.Phi, editor.integer_type(32), *choices)
    for number, entry in enumerate(entries[:-1]):
        otherwise = editor.new_id()
        code.do(op.BranchConditional, code.equals(choice, number), entry, otherwise)
        code.start(otherwise)
    code.do(op.Branch, entries[-1])
