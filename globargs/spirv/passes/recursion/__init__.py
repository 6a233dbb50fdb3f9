"""No driver has recursion, so each cycle of calls becomes a loop over a stack in private memory.

A function through which other code enters a cycle keeps its name, and its body becomes that loop
(machine.py). The kernel owns the stack, and its callees pass it down (stack.py).
"""

from globargs.model import sizes
from globargs.model.target import Target
from globargs.plan import callgraph
from globargs.spirv.binary.search import reachable
from globargs.spirv.ir.code import Function
from globargs.spirv.ir.program import Program
from globargs.spirv.passes.recursion import cycles
from globargs.spirv.passes.recursion.machine import Machine
from globargs.spirv.passes.recursion.stack import Stacks

SUMMARY = "turns each cycle of calls into a loop over a stack"


def run(program: Program, target: Target) -> bool:
    outline = program.outline
    live = {f: outline.callees[f] for f in sorted(outline.reached(outline.entry_points))}
    members = cycles.members(program, live, callgraph.cycles(live))
    if not members:
        return False

    def still_called(function: int) -> set[int]:
        merged = members.get(function, {function})
        return {callee for member in merged for callee in live[member]} - merged

    staying = reachable(outline.entry_points, still_called)
    entries = {entry: members[entry] for entry in sorted(staying & members.keys())}
    cycles.check_size(program, entries)
    stacks = Stacks(program, live, members.keys(), sizes.STACK.bytes(target.sizes.stack))
    # Each loop is made from the functions as they were, so none is replaced until all are made.
    loops: list[Function] = [Machine(program, stacks, *entry).build() for entry in entries.items()]
    for function in sorted(staying - members.keys()):
        stacks.pass_through(function)
    for loop in loops:
        program.add_function(loop)
    stacks.finish()
    program.remove_functions(outline.bodies.keys() - staying)
    return True
