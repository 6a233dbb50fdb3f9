"""An entry point must list the variables that it uses.

Translators leave out constants of their own, and whatever only a function behind a pointer uses.
"""

from collections import defaultdict

from globargs.model.target import Target
from globargs.spirv.binary import groups, op
from globargs.spirv.binary.enums import LISTS_EVERY_VARIABLE, Space
from globargs.spirv.binary.named import Operands
from globargs.spirv.ir.program import Program

SUMMARY = "completes each kernel's list of the variables that it uses"


def run(program: Program, target: Target) -> bool:
    index, outline = program.index, program.outline
    variables = index.declarations(*groups.VARIABLES)
    if index.version < LISTS_EVERY_VARIABLE:
        variables = index.where(Operands.storage_class, (Space.INPUT,), variables)
    used = defaultdict(set)
    for at, position, _ in index.mentions(
        index.by_id(variables), index.code_start, len(index.words)
    ):
        used[outline.body_at(at).id].add(index.words[position])
    taken = index.column(Operands.function, index.find(op.ConstantFunctionPointerINTEL))
    anyones = outline.bodies.keys() & taken

    changed = False
    for entry in index.each(op.EntryPoint) if used else ():
        reached = outline.reached([entry.function, *anyones])
        wanted = set[int]().union(*(used[function] for function in reached))
        if missing := wanted.difference(entry.interface):
            program.editor.resize(entry.at, 0, sorted(missing))
            changed = True
    return changed
