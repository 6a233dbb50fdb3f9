"""To spread the first element of a vector, LLVM 22 loads a vector of one. SPIR-V has none."""

import itertools
import re

from globargs.llvm.lexer import NAME
from globargs.llvm.module import LlvmModule

SUMMARY = "loads a number in place of a vector with one element"

_LOAD = re.compile(rf"(%{NAME}) = load <1 x (\w+)>")
_SPREAD = re.compile(
    rf"(%{NAME}) = shufflevector <1 x (\w+)> (%{NAME}), <1 x \w+> (?:poison|undef), "
)


def run(module: LlvmModule, warnings: list[str]) -> LlvmModule:
    edits = {
        function.span: function._replace(body=scalar).text
        for function, body in module.index.definitions()
        if "<1 x " in body and "<1 x " not in (scalar := _with_numbers(body))
    }
    return module.edited(module.index.spliced(edits)) if edits else module


def _with_numbers(body: str) -> str:
    loaded, numbers = {name for name, _ in _LOAD.findall(body)}, itertools.count()

    def widened(spread: re.Match[str]) -> str:
        result, element, source = spread.groups()
        if source not in loaded:
            return spread[0]
        pair, kind = f"%globargs.lane.{next(numbers)}", f"<2 x {element}>"
        insertion = f"{pair} = insertelement {kind} poison, {element} {source}, i32 0"
        return f"{insertion}\n  {result} = shufflevector {kind} {pair}, {kind} poison, "

    return _SPREAD.sub(widened, _LOAD.sub(r"\1 = load \2", body))
