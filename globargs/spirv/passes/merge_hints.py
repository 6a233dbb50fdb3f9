"""A kernel needs no merge instructions, and Mesa ignores them, but its validator judges them.

Translators put them in the wrong place, before a switch, or have them name one block twice.
"""

from globargs.model.target import Target
from globargs.spirv.binary import groups
from globargs.spirv.ir.program import Program

SUMMARY = "drops the merge instructions of loops and branches"


def run(program: Program, target: Target) -> bool:
    hints = program.index.code(*groups.MERGE_HINTS)
    program.editor.remove_many(hints)
    return bool(hints)
