"""Clang gives a constructor a second name, and a call of that looks like an indirect call."""

from globargs.llvm import lexer
from globargs.llvm.module import LlvmModule
from globargs.plan import callgraph

SUMMARY = "calls each function by its own name, and not by an alias"


def run(module: LlvmModule, warnings: list[str]) -> LlvmModule:
    return _resolved(module, _function_aliases(module))


def run_where_globals_need_it(module: LlvmModule) -> LlvmModule:
    """Without a target the module may yet be linked, so other aliases stay."""
    if not (aliases := _function_aliases(module)):
        return module
    functions = module.scan(trace_addresses=False).functions
    uses = callgraph.propagate(functions, {n: int(bool(f.uses)) for n, f in functions.items()})
    return _resolved(module, {a: f for a, f in aliases.items() if uses.get(lexer.name_of(f))})


def _function_aliases(module: LlvmModule) -> dict[str, str]:
    index = module.index
    found: dict[str, str] = {}
    for alias, targets in index.aliases.items():
        value = index.aliasee(alias)
        if value and value.form == "atom" and targets <= index.functions.keys():
            found |= dict.fromkeys([alias], *targets)
    return found


def _resolved(module: LlvmModule, aliases: dict[str, str]) -> LlvmModule:
    if not aliases:
        return module
    text = module.index.spliced({module.index.variables[alias].span: "" for alias in aliases})
    return module.edited(lexer.renamed(text, aliases), is_printed=True)
