"""An entry point must list the variables that it uses.

Translators leave out constants of their own, and whatever only a function behind a pointer uses.
"""

from globargs.model.target import Target
from globargs.spirv.analysis import interfaces
from globargs.spirv.ir.program import Program

SUMMARY = "completes each kernel's list of the variables that it uses"


def run(program: Program, target: Target) -> bool:
    lacking = interfaces.unlisted(program.outline)
    for entry, variables in lacking.items():
        program.editor.resize(entry, 0, sorted(variables))
    return bool(lacking)
