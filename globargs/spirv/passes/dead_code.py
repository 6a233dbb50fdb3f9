"""A driver refuses an import that nothing defines, even if no kernel could reach it."""

from globargs.model.target import Target
from globargs.spirv.analysis.scan import Scanner
from globargs.spirv.analysis.symbols import Symbols
from globargs.spirv.ir.program import Program

SUMMARY = "drops imports and functions that no kernel reaches"


def run(program: Program, target: Target) -> bool:
    symbols = Symbols(program.index)
    if not symbols.entry_points:
        return False  # A library, whose callers are yet to come.
    named = symbols.named_by(symbols.expressions) & symbols.functions.keys()
    roots = {*symbols.entry_points, *Scanner(symbols).address_taken_functions(), *named}
    # LLVM's back end lets a constant use a cast that is inside some function.
    borrowed = symbols.expressions.keys() - program.index.declared.keys()
    roots |= {symbols.body_at(symbols.evaluator.definition(cast)).id for cast in borrowed}
    live = symbols.reached(roots & symbols.bodies.keys())
    called = {callee for function in live for callee in symbols.called[function]}
    dead = symbols.functions.keys() - live - called - roots
    program.remove_functions(dead)
    return bool(dead)
