"""Finding calls in a function's text, and taking them apart."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from globargs.llvm import lexer
from globargs.llvm.index import Function, Index
from globargs.llvm.lexer import NAME, Cursor

_CALL = re.compile(
    rf"(?<=\n)  (?:(%{NAME}) = )?(?:\w*tail )?call ((?:%\"[^\"]*\"|[^@\"\n])*? )"
    rf"([%@]{NAME}|null|(?:addrspacecast|inttoptr|bitcast) \(.*?\))\("
)
_SPACE = re.compile(r"addrspace\(\d+\)")
_CONVENTION = re.compile(r" (spir_func|fastcc|coldcc) ")
_LINKAGE = re.compile(
    r"define (?:(?:linkonce|linkonce_odr|weak|weak_odr|available_externally|external|internal"
    r"|private|dso_local|dso_preemptable|default|hidden|protected|dllexport) )*"
)
_COMDAT = re.compile(rf" comdat(?:\(\${NAME}\))?(?= |$)")


class Call(NamedTuple):
    span: tuple[int, int]
    """Of its whole line."""
    result: str
    """Empty if it has none."""
    head: str
    """From after `call` to the callee."""
    callee: str
    arguments: list[str]
    suffix: str

    @property
    def start(self) -> str:
        return f"  {self.result} = call " if self.result else "  call "

    @property
    def text(self) -> str:
        return f"{self.start}{self.head}{self.callee}({', '.join(self.arguments)}){self.suffix}"


def find(body: str) -> Iterator[Call]:
    for match in _CALL.finditer(body):
        line = body[match.end() : lexer.end_of_line(body, match.end())]
        arguments, close = lexer.split_list(line, 0)
        span = (match.start(), match.end() + len(line))
        yield Call(span, match[1] or "", match[2], match[3], arguments, line[close + 1 :])


def replace(body: str, change: Callable[[Call], str | None]) -> str:
    """`change` gives the lines that take a call's place, or None to leave it."""
    pieces: list[str] = []
    end = 0
    for call in find(body):
        if (text := change(call)) is not None:
            pieces += (body[end : call.span[0]], text)
            end = call.span[1]
    return "".join([*pieces, body[end:]])


def returned(index: Index, head: str) -> str:
    """The return type in what comes before a function's name, in a call or a definition."""
    cursor = Cursor(head)
    while not index.types.starts(cursor.token):
        cursor.take()
        if cursor.accept("("):
            cursor.skip_list()
    return index.types.text_at(head, cursor.start)


def callee_type(index: Index, call: Call) -> str:
    """The type of the pointer that it calls through."""
    space = _SPACE.search(call.head.removesuffix(f"{returned(index, call.head)} "))
    return f"ptr {space[0]}" if space else "ptr"


def convention(function: Function) -> str:
    found = _CONVENTION.search(function.prefix)
    return f"{found[1]} " if found else ""


def internal(function: Function) -> Function:
    prefix = _LINKAGE.sub("define internal ", function.prefix, 1)
    return function._replace(prefix=prefix, suffix=_COMDAT.sub("", function.suffix))
