"""Undoes hide_printf, once chipStar's passes have run."""

from globargs.llvm import lexer
from globargs.llvm.module import LlvmModule
from globargs.model import chipstar

SUMMARY = "gives printf its name back"

_HIDDEN, _PRINTF = f"@{chipstar.HIDDEN_PRINTF}", "@printf"


def run(module: LlvmModule, warnings: list[str]) -> LlvmModule:
    index = module.index
    edits = {index.functions[_HIDDEN].span: ""} if _PRINTF in index.functions else {}
    return module.edited(lexer.renamed(index.spliced(edits), {_HIDDEN: _PRINTF}), is_printed=True)
