"""A pointer to a function is a private pointer, whose null is all ones in Mesa.

The host writes and reads 0 for it. So such a pointer is made 0 wherever it is stored, compared or
cast, in a way that no optimiser can undo.
"""

import re
from collections.abc import Callable

from globargs.llvm import lexer
from globargs.llvm.builder import Builder, Dialect
from globargs.llvm.index import Function, Index, parameter_name
from globargs.llvm.lexer import NAME

_VALUE = rf"(%{NAME}|null|inttoptr \(i\d+ \d+ to ptr\))"
_STORE = re.compile(rf"(?<=\n)(  store (?:volatile )?)ptr {_VALUE}(?=, )")
_COMPARISON = re.compile(rf"(?<=\n)(  %{NAME} = icmp (?:eq|ne) )ptr {_VALUE}, {_VALUE}")
_CAST = re.compile(rf"(?<=\n)(  %{NAME} = )addrspacecast ptr {_VALUE} to ")
_LOADED = re.compile(rf"\n  (%{NAME}) = load (?:volatile )?ptr, ")
_DATA = re.compile(rf"\n  (%{NAME}) = (?:alloca |getelementptr )")
_CHOICE = re.compile(rf"\n  (%{NAME}) = (?:phi|select|freeze|bitcast) (.*)")
_HOLDS_DATA = ("sret(", "byval(", "byref(", "dereferenceable")


def as_zero(index: Index, dialect: Dialect, function: Function, body: str) -> str:
    if not index.is_hip:
        return body
    code, word = Builder(dialect, index.local_prefix), dialect.address_type
    data = _data_pointers(function, body)

    def bits(value: str) -> str:
        whole = code.value(f"ptrtoint ptr {value} to {word}")
        is_null = code.value(f"icmp eq {word} {whole}, -1")
        return code.value(f"select i1 {is_null}, {word} 0, {word} {whole}")

    def rewriting(opcode: str, ending: str = "") -> Callable[[re.Match[str]], str]:
        def rewrite(match: re.Match[str]) -> str:
            start, *values = match.groups()
            if not data.isdisjoint(values):
                return match[0]
            operands = ", ".join(map(bits, values))
            return f"{code.take()}\n{start}{opcode}{word} {operands}{ending}"

        return rewrite

    body = _COMPARISON.sub(rewriting(""), _STORE.sub(rewriting(""), body))
    loaded, cast = set(_LOADED.findall(body)), rewriting("inttoptr ", " to ")
    return _CAST.sub(lambda match: cast(match) if match[2] in loaded else match[0], body)


def _data_pointers(function: Function, body: str) -> set[str]:
    """The values that may point to private memory, and not to a function."""
    found = set(_DATA.findall(body))
    found.update(parameter_name(p) for p in function.parameters if any(w in p for w in _HOLDS_DATA))
    choices = {name: set(lexer.LOCAL.findall(rest)) for name, rest in _CHOICE.findall(body)}
    while fresh := {n for n, among in choices.items() if n not in found and among & found}:
        found |= fresh
    return found
