"""llvmpipe loads from an address that all lanes share even where no lane is running.

That is so in a short branch, and in the rest of a loop after its exit. `has ? *p : 0` and a loop
of no turns both crash if `p` is null. The cure slows a Radeon, so it is for llvmpipe alone.
"""

from collections import defaultdict
from collections.abc import Set

from globargs.model.target import Target
from globargs.spirv.analysis import pointers
from globargs.spirv.binary import groups, op
from globargs.spirv.binary.enums import BuiltIn, Space
from globargs.spirv.binary.search import reachable
from globargs.spirv.ir.builder import Builder, replace_each
from globargs.spirv.ir.code import Function, Instruction
from globargs.spirv.ir.flow import Graph
from globargs.spirv.ir.program import Program
from globargs.spirv.passes import idioms

SUMMARY = "keeps llvmpipe from loading on a path that no thread takes"

_WRITES = {op.Store, *groups.ATOMICS} - {op.AtomicLoad}
_FAR = (Space.GLOBAL, Space.CONSTANT, Space.GENERIC)
_PER_ITEM = (BuiltIn.LOCAL_ID, BuiltIn.GLOBAL_ID, BuiltIn.SUBGROUP_LOCAL_ID)


def run(program: Program, target: Target) -> bool:
    outline = program.outline
    functions = [program.function(f) for f in sorted(outline.reached(outline.entry_points))]
    idle = {each for function in functions for each in _idle(function, is_entry_idle=False)}
    called = {each.function for each in idle if each.opcode == op.FunctionCall}
    for function in outline.reached(called & outline.bodies.keys()):
        idle.update(_idle(program.function(function), is_entry_idle=True))
    varying = _varying(program, functions) if idle else set()

    def is_exposed(pointer: int) -> bool:
        if pointer in varying or program.space_of(pointer) not in _FAR:
            return False
        # A variable is never null, and Mesa has to see through to it.
        return program.definition(pointers.root(program, pointer)).opcode not in groups.VARIABLES

    def exposed(each: Instruction) -> list[int]:
        positions = pointers.accessed(program, each) if each.opcode not in _WRITES else ()
        return [position for position in positions if is_exposed(each.operands[position])]

    def guard(code: Builder, each: Instruction) -> None:
        for position in exposed(each):
            each.operands[position] = idioms.guarded(code, each.operands[position])
        code.keep(each)

    return replace_each(program, functions, lambda each: each in idle and exposed(each), guard)


def _idle(function: Function, *, is_entry_idle: bool) -> list[Instruction]:
    """What may run with no lane: all but what must follow the entry, or the top of a loop."""
    graph = Graph(function)
    rank = {label: place for place, label in enumerate(graph.order)}
    busy = set() if is_entry_idle else {graph.entry}
    for label in graph.order[1:]:
        above = graph.dominators[label]
        is_loop_top = any(
            rank.get(source, -1) >= rank[label] for source in graph.predecessors[label]
        )
        if is_loop_top or (above in busy and graph.post_dominators.get(above) == label):
            busy.add(label)
    return [each for b in function.blocks if b.id not in busy for each in b.instructions]


def _varying(program: Program, functions: list[Function]) -> Set[int]:
    """What is computed from a work-item's id. A variable or a function stands for its value."""
    flows = defaultdict(list)
    for function in functions:
        for each in function.instructions():
            if each.opcode == op.Store:
                home = program.definition(pointers.root(program, each.pointer))
                if home.opcode == op.Variable and program.bits(program.pointee(home.type)):
                    flows[each.value].append(home.id)
            elif each.opcode == op.ReturnValue:
                flows[each.value].append(function.id)
            elif each.id and each.opcode not in groups.SCOPED_GROUPS:
                for value in each.inputs():
                    flows[value].append(each.id)
    ids = [variable for variable, kind in program.index.built_ins.items() if kind in _PER_ITEM]
    return reachable(ids, flows.__getitem__)
