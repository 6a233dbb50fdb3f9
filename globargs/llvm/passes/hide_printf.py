"""Keeps the calls of `printf` with a `%s` or a `*` from chipStar's passes, under another name.

Those drop the argument of a `*` and the width of a computed string. For a global array they print
its initial text, from the start. reveal_printf gives the name back.
"""

import re

from globargs.llvm.module import LlvmModule
from globargs.model import chipstar, printf

SUMMARY = "keeps printf's strings and stars from chipStar's passes"

_CALLEE = "i32 (ptr addrspace(4), ...) @"
_CALL = re.compile(rf"{re.escape(_CALLEE)}printf\((.*)")


def run(module: LlvmModule, warnings: list[str]) -> LlvmModule:
    def renamed(call: re.Match[str]) -> str:
        conversions = printf.conversions(module.printf_format(call[1]))
        is_at_risk = any(each[2] == b"s" or b"*" in each[1] for each, _ in conversions)
        return f"{_CALLEE}{chipstar.HIDDEN_PRINTF}({call[1]}" if is_at_risk else call[0]

    index = module.index
    edits = {
        function.span: function._replace(body=hidden).text
        for function, body in index.definitions()
        if (hidden := _CALL.sub(renamed, body)) != body
    }
    if not edits:
        return module
    edits[index.gap] = f"\ndeclare spir_func i32 @{chipstar.HIDDEN_PRINTF}(ptr addrspace(4), ...)"
    return module.edited(index.spliced(edits), is_printed=True)
