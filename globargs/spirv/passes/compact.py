"""chipStar gives rusticl the whole module, which it validates once and hashes for each kernel.

So start-up pays for each operand of the manifest, and for each name in a helper kernel.
"""

from globargs.model import chipstar, manifest, tables
from globargs.model.facts import Plan
from globargs.model.target import Target
from globargs.spirv.analysis.scan import Scanner
from globargs.spirv.analysis.symbols import Symbols
from globargs.spirv.globals.rewrite import Rewriter
from globargs.spirv.ir.program import Program

SUMMARY = "writes a large manifest, and the helper kernels, in a form that loads faster"

_SMALL_MANIFEST = 4096


def run(program: Program, target: Target) -> bool:
    symbols, index = program.outline, program.index
    assert isinstance(symbols, Symbols)
    pieces = {
        name: symbols.types.layout(symbols.tables[result].type).size
        for result, name in symbols.table_names.items()
        if name.startswith(tables.MANIFEST_PREFIX)
    }
    if pieces.get(f"{tables.MANIFEST_PREFIX}0", 0) <= _SMALL_MANIFEST:
        return False
    written = {**dict.fromkeys(pieces), **manifest.in_names(symbols.table_contents)}
    Rewriter(Scanner(symbols), Plan.for_tables(written), program.editor).run(expands=False)
    for result, body in symbols.bodies.items():
        if symbols.name(result).startswith((chipstar.HOLDER, chipstar.RESET)):
            for value in index.names.keys() & program.results(index.end(body.at), body.end):
                program.editor.remove(index.names[value])
    return True
