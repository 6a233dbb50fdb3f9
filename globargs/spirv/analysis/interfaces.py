"""The variables that each entry point must list."""

from collections import defaultdict

from globargs.spirv.binary import groups, op
from globargs.spirv.binary.enums import LISTS_EVERY_VARIABLE, Space
from globargs.spirv.binary.index import Index
from globargs.spirv.binary.named import Operands
from globargs.spirv.binary.outline import Outline


def listable(index: Index) -> dict[int, int]:
    """The variables that count, with their positions."""
    variables = index.declarations(*groups.VARIABLES)
    if index.version < LISTS_EVERY_VARIABLE:
        variables = index.where(Operands.storage_class, (Space.INPUT,), variables)
    return index.by_id(variables)


def unlisted(outline: Outline) -> dict[int, set[int]]:
    """By the position of an entry point, those that its code names and its list lacks."""
    index, used = outline.index, defaultdict(set)
    for at, position, _ in index.mentions(listable(index), index.code_start, len(index.words)):
        used[outline.body_at(at).id].add(index.words[position])
    taken = index.column(Operands.function, index.find(op.ConstantFunctionPointerINTEL))
    anyones = outline.bodies.keys() & taken
    found = {}
    for entry in index.each(op.EntryPoint) if used else ():
        reached = outline.reached([entry.function, *anyones])
        wanted = set[int]().union(*(used[function] for function in reached))
        if missing := wanted.difference(entry.interface):
            found[entry.at] = missing
    return found
