"""Letting llvm-spirv translate initialisers that refer to each other, on which it would crash."""

from globargs.llvm import lexer
from globargs.llvm.module import LlvmModule
from globargs.model import tables
from globargs.plan import callgraph


def broken(module: LlvmModule) -> LlvmModule:
    """Inside a cycle, initialisers name stand-ins, which `spirv.linking` resolves afterwards."""
    index = module.index
    variables = index.variables
    references = {s: lexer.symbols(v.rest) & variables.keys() for s, v in variables.items()}
    stand_ins = {
        symbol: lexer.symbol_for(f"{tables.ALIAS_PREFIX}0.{lexer.name_of(symbol)}")
        for cycle in callgraph.cycles(references)
        for symbol in cycle
    }

    edits = {}
    for symbol, stand_in in stand_ins.items():
        variable = variables[symbol]
        start, end = variable.span[1] - len(variable.rest), variable.span[1]
        held = index.types.text_at(variable.rest)
        declaration = f"\n{stand_in} = external addrspace({variable.space}) global {held}"
        edits[start, end] = lexer.renamed(variable.rest, stand_ins) + declaration
    return module.edited(index.spliced(edits), is_printed=True)
