"""An index of a module's text. Function bodies are found here, and not parsed."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from globargs.llvm import constants, lexer
from globargs.llvm.constants import Value
from globargs.llvm.evaluate import Evaluator, Scalar
from globargs.llvm.lexer import NAME, SYMBOL, Cursor, Unsupported
from globargs.llvm.types import Types
from globargs.model import chipstar, tables
from globargs.support import names
from globargs.support.errors import Error
from globargs.support.nesting import Nested

_TYPE = re.compile(rf"\n(%{NAME}) = type (.*)")
_VARIABLE = re.compile(
    rf"\n(@{NAME}) = ((?:[a-z_]+(?:\(\w+\))? )*?)(global|constant|alias|ifunc) (.*)"
)
_FUNCTION = re.compile(r"\n(?:define|declare) ")
_SPACE = re.compile(r"addrspace\((\d{1,9})\)")
_LOCAL_AT_END = re.compile(rf"%{NAME}$")
_OPAQUE_POINTER = re.compile(r'"[^"]*"|[ (\[<]ptr(?=[ ,)\]>\n])|(\*)')
_HIP_MARKS = (
    "@__hip_cuid_",
    " externally_initialized ",
    f"@{chipstar.LIBRARY_PREFIX}",
    tables.DISPATCH_PREFIX,
)
_PRIVATE_LINKAGES = ("internal", "private")


class Variable(NamedTuple):
    """`symbol = qualifiers keyword rest`, where the keyword is `global`, `alias` or the like."""

    symbol: str
    qualifiers: tuple[str, ...]
    keyword: str
    rest: str
    span: tuple[int, int]

    @property
    def space(self) -> int:
        found = _SPACE.search(" ".join(self.qualifiers))
        return int(found[1]) if found else 0

    @property
    def is_declaration(self) -> bool:
        return "external" in self.qualifiers or "extern_weak" in self.qualifiers

    @property
    def is_private(self) -> bool:
        return any(linkage in self.qualifiers for linkage in _PRIVATE_LINKAGES)


class Function(NamedTuple):
    """`prefix symbol(parameters) suffix`, and for a definition the lines between its braces."""

    symbol: str
    prefix: str
    parameters: list[str]
    suffix: str
    body: str | None
    span: tuple[int, int]

    @property
    def is_kernel(self) -> bool:
        return " spir_kernel " in self.prefix

    @property
    def is_private(self) -> bool:
        return self.prefix.split(" ", 2)[1] in _PRIVATE_LINKAGES

    @property
    def text(self) -> str:
        header = f"\n{self.prefix}{self.symbol}({', '.join(self.parameters)}){self.suffix}"
        return header if self.body is None else f"{header} {{{self.body}\n}}"


def parameter_name(parameter: str) -> str:
    found = _LOCAL_AT_END.search(parameter)
    if not found:
        raise Unsupported("a parameter with no name")
    return found[0]


class Index:
    """The top-level entities of a module. Each span starts at the newline before its text."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.functions = {function.symbol: function for function in _functions(text)}
        spans = [function.span for function in self.functions.values()]
        end = spans[0][0] if spans else (text + "\n!").index("\n!")
        head = text[:end].removesuffix("\n")
        self.tail_start = spans[-1][1] if spans else 0
        """Attribute groups and metadata come after this."""
        self.variables = {
            match[1]: Variable(match[1], tuple(match[2].split()), match[3], match[4], match.span())
            for match in _VARIABLE.finditer(head)
        }
        self.gap = (len(head), len(head))
        """Where new variables go, and then new functions."""
        if len(self.variables) != head.count("\n@"):
            raise Unsupported("a variable declared in an unfamiliar way")
        self.pointer_size = _pointer_size(head)
        self.type_definitions = dict(_TYPE.findall(head))
        self.types = Types(self.type_definitions, self.pointer_size)
        self.evaluator = Evaluator(self.pointer_size, self.resolve, lambda: self.is_hip)

    @cached_property
    def is_hip(self) -> bool:
        """In HIP, the only private pointers that memory holds are pointers to functions."""
        return any(mark in self.text for mark in _HIP_MARKS)

    def definitions(self) -> Iterator[tuple[Function, str]]:
        return ((f, f.body) for f in self.functions.values() if f.body is not None)

    def aliasee(self, symbol: str) -> Value | None:
        variable = self.variables.get(symbol)
        if variable is None or variable.keyword != "alias":
            return None
        cursor = Cursor(variable.rest)
        self.types.parse(cursor)
        cursor.expect(",")
        if cursor.token in constants.OPERATIONS:
            return constants.parse_untyped(self.types, variable.rest[cursor.start :])
        return constants.parse(self.types, cursor)

    def resolve(self, symbol: str) -> Scalar | Value:
        if symbol not in self.variables:
            raise Unsupported("an address that is not a variable's")
        return self.aliasee(symbol) or Scalar(lexer.name_of(symbol), 0)

    @cached_property
    def aliases(self) -> dict[str, set[str]]:
        """For each alias, the variables and functions that it finally stands for."""
        direct = {
            s: lexer.symbols(v.rest) for s, v in self.variables.items() if v.keyword == "alias"
        }
        final: dict[str, set[str]] = {}

        def follow(symbol: str) -> Nested[None]:
            final[symbol] = direct[symbol] - direct.keys()
            for other in direct[symbol] & direct.keys():
                if other not in final:
                    yield follow(other)
                final[symbol] |= final[other]

        for symbol in direct:
            if symbol not in final:
                lexer.run(follow(symbol))
        return final

    def targets(self, symbols: set[str]) -> set[str]:
        """The same symbols, with each alias replaced by what it stands for."""
        if aliases := self.aliases.keys() & symbols:
            return (symbols - aliases).union(*(self.aliases[alias] for alias in aliases))
        return symbols

    def symbol(self, name: str) -> str:
        """A name as this module spells it. LLVM's versions differ in what they quote and escape."""
        return self._spellings.get(name) or lexer.symbol_for(name)

    @cached_property
    def _spellings(self) -> dict[str, str]:
        return {lexer.name_of(symbol): symbol for symbol in (*self.variables, *self.functions)}

    def fresh_symbol(self, name: str, taken: set[str]) -> str:
        """A symbol that is neither in the module nor in `taken`, to which it is added."""

        def is_taken(candidate: str) -> bool:
            return candidate in self._spellings or lexer.symbol_for(candidate) in taken

        symbol = lexer.symbol_for(names.unused(name, is_taken))
        taken.add(symbol)
        return symbol

    @cached_property
    def local_prefix(self) -> str:
        """The start of names that no function uses yet. Named values disturb no numbering."""
        prefix = "ga."
        while re.search(rf"{prefix[:-1]}\.(?<=[%\n]{prefix})", self.text):
            prefix = f"g{prefix}"
        return f"%{prefix}"

    def spliced(self, edits: dict[tuple[int, int], str]) -> str:
        """The text with spans replaced."""
        pieces: list[str] = []
        position = 0
        for (start, end), replacement in sorted(edits.items()):
            pieces += (self.text[position:start], replacement)
            position = end
        pieces.append(self.text[position:])
        return "".join(pieces)


def has_typed_pointers(text: str, default: bool) -> bool:
    """Whether the first pointer type in printed IR is `T*` and not `ptr`."""
    for match in _OPAQUE_POINTER.finditer(text):
        if match[0][0] != '"':
            return bool(match[1])
    return default


def check_target(triple: str) -> None:
    if triple and not re.match(r"spir(v?64|v32)?(v[\d.]+)?(-|$)", triple):
        raise Error(
            f"is compiled for {names.printable(triple)[:80]}, not for SPIR-V kernels",
            "compile the device code with --offload=spirv64 --offload-device-only, "
            "or with --target=spirv64",
        )


def _pointer_size(head: str) -> int:
    triple = re.search(r'\ntarget triple = "(.*)"', head)
    check_target(triple[1] if triple else "")
    return 4 if triple and re.match(r"spir(v32|-|$)", triple[1]) else 8


def _functions(text: str) -> Iterator[Function]:
    position = 0
    while found := _FUNCTION.search(text, position):
        start = found.start()
        position = text.find("\n", start + 1)
        header = text[start + 1 : position]
        name = next((match for match in SYMBOL.finditer(header) if match[2]), None)
        if name is None or position < 0:
            raise Unsupported("a function declared in an unfamiliar way")
        parameters, close = lexer.split_list(header, name.end())
        suffix, body = header[close + 1 :], None
        if header.startswith("define"):
            end = text.find("\n}", position)
            if end < 0:
                raise Unsupported("a function with no end")
            suffix, body, position = suffix.removesuffix(" {"), text[position:end], end + 2
        yield Function(name[1], header[: name.start()], parameters, suffix, body, (start, position))
