"""As a signed number, a true `i1` is -1. llvm-spirv and LLVM's back end convert it to +1.0.

The optimiser makes that conversion of `float x = -(a < b)`. What they write for it is also what
they write for a truth that was widened to 1, so that is made unsigned here, to be beyond doubt.
"""

import itertools
import re

from globargs.llvm.lexer import NAME
from globargs.llvm.module import LlvmModule

SUMMARY = "keeps the sign of a truth value that is converted to a float"

_SIGNED = re.compile(rf"(%{NAME}) = sitofp (i1|<\d+ x i1>) (\S+) to ")
_WIDENED = re.compile(rf"(%{NAME}) = (?:zext (?:nneg )?i1 |select i1 \S+ i\d+ 1, i\d+ 0\b)")
_FROM_INTEGER = re.compile(rf"sitofp (i\d+ (%{NAME}) to )")


def run(module: LlvmModule, warnings: list[str]) -> LlvmModule:
    edits = {
        function.span: function._replace(body=plain).text
        for function, body in module.index.definitions()
        if "sitofp " in body and (plain := _made_plain(body)) != body
    }
    return module.edited(module.index.spliced(edits), is_printed=True) if edits else module


def _made_plain(body: str) -> str:
    widened, numbers = set(_WIDENED.findall(body)), itertools.count()

    def extended(conversion: re.Match[str]) -> str:
        result, truth, value = conversion.groups()
        name, word = f"%globargs.truth.{next(numbers)}", truth.replace("i1", "i32")
        return f"{name} = sext {truth} {value} to {word}\n  {result} = sitofp {word} {name} to "

    body = _FROM_INTEGER.sub(lambda it: f"uitofp {it[1]}" if it[2] in widened else it[0], body)
    return _SIGNED.sub(extended, body)
