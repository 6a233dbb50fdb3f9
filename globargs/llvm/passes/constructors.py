"""llvm-spirv drops the list of constructors without a word, so it becomes a kernel first."""

import re

from globargs.llvm import calls, constants, lexer
from globargs.llvm.index import Index
from globargs.llvm.lexer import Cursor, Unsupported
from globargs.llvm.module import LlvmModule
from globargs.model import reasons, tables

SUMMARY = "gathers the constructors in a kernel that runs before any other"

_LISTS = ("@llvm.global_ctors", "@llvm.global_dtors")
_KERNEL = re.compile(r" (?:spir|amdgpu)_kernel ")


def run(module: LlvmModule, warnings: list[str]) -> LlvmModule:
    index = module.index
    constructors, destructors = (_listed(index, symbol) for symbol in _LISTS)
    edits = {index.variables[symbol].span: "" for symbol in _LISTS if symbol in index.variables}
    functions = dict(index.functions)
    for symbol in {*constructors, *destructors}:
        prefix = _KERNEL.sub(" spir_func ", functions[symbol].prefix)
        functions[symbol] = functions[symbol]._replace(prefix=prefix)
    has_destructors = bool(destructors)
    for symbol, function in functions.items():
        if function.body and "@__cxa_atexit(" in function.body:
            function = function._replace(body=calls.replace(function.body, _not_registered))
            has_destructors = True
        if function != index.functions[symbol]:
            edits[function.span] = function.text
    if has_destructors:
        warnings.append(reasons.NO_DESTRUCTORS)
    if constructors:
        lines = [f"  call {calls.convention(functions[s])}void {s}()\n" for s in constructors]
        header = f"\ndefine spir_kernel void @{tables.CONSTRUCTOR}()"
        edits[index.gap] = f"{header} {{\n{''.join(lines)}  ret void\n}}"
    return module.edited(index.spliced(edits), is_printed=True) if edits else module


def _listed(index: Index, symbol: str) -> list[str]:
    """The functions of a list, in the order in which they are to run."""
    if symbol not in index.variables:
        return []
    entries = constants.parse(index.types, Cursor(index.variables[symbol].rest)).operands
    entries = [entry for entry in entries if entry.operands]
    entries.sort(key=lambda entry: index.evaluator.scalar(entry.operands[0]).number)
    found = [s for entry in entries for s in index.targets(lexer.symbols(entry.operands[1].text))]
    if any(s not in index.functions or index.functions[s].parameters for s in found):
        raise Unsupported("a constructor that takes arguments")
    return found


def _not_registered(call: calls.Call) -> str | None:
    return f"  {call.result} = add i32 0, 0" if call.callee == "@__cxa_atexit" else None
