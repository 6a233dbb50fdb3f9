"""Which functions lead to which, for passes that run before the module is scanned."""

from globargs.llvm import lexer
from globargs.llvm.index import Index
from globargs.plan import callgraph


def callees(index: Index) -> dict[str, set[str]]:
    """By symbol. Any mention of a function counts as a call."""
    functions = index.functions
    return {s: lexer.symbols(f.body or "") & functions.keys() for s, f in functions.items()}


def reached(index: Index) -> set[str]:
    """The kernels, and all that they lead to."""
    kernels = [symbol for symbol, function in index.functions.items() if function.is_kernel]
    return set(callgraph.in_callee_order(callees(index), kernels))
