"""Mesa refuses any constant expression on pointers, even one that nothing uses."""

from globargs.model.facts import Plan
from globargs.model.target import Target
from globargs.spirv.analysis.scan import Scanner
from globargs.spirv.analysis.symbols import Symbols
from globargs.spirv.globals.rewrite import Rewriter
from globargs.spirv.ir.program import Program

SUMMARY = "turns constant expressions on pointers into instructions"


def run(program: Program, target: Target) -> bool:
    symbols = Symbols(program.index)
    if not symbols.expressions:
        return False
    Rewriter(Scanner(symbols), Plan.for_tables({}), program.editor).run(expands=True)
    return bool(program.editor.removed)
