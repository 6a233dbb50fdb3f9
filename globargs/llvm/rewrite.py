"""Carrying out a plan on the text of a module."""

import re

from globargs.llvm import lexer, metadata, printf
from globargs.llvm.builder import Dialect
from globargs.llvm.functions import FunctionRewriter
from globargs.llvm.index import Function, Index
from globargs.llvm.types import CONSTANT
from globargs.model.facts import Global, Plan

_METADATA_WITH_SYMBOL = re.compile(r"\n![^@\n]*@.*")
_ANNOTATION_TEXT = 'section "llvm.metadata"'


class _Literals:
    """Constant-space copies of the strings that `printf` takes."""

    def __init__(self, index: Index, plan: Plan, dialect: Dialect) -> None:
        self._index = index
        self._plan = plan
        self._dialect = dialect
        self._taken: set[str] = set()
        self.symbols: dict[bytes, str] = {}
        self.pointer_type = dialect.pointer("i8", CONSTANT)

    def operand(self, variable: Global, text: bytes) -> str | None:
        if variable.constant_space and variable.name not in self._plan.slots:
            return None
        if text not in self.symbols:
            name = f"__globargs_printf_{len(self.symbols)}"
            self.symbols[text] = self._index.fresh_symbol(name, self._taken)
        array = f"[{len(text)} x i8]"
        pointer = f"{self._dialect.pointer(array, CONSTANT)} {self.symbols[text]}"
        if not self._dialect.typed_pointers:
            return pointer
        return f"{self.pointer_type} getelementptr inbounds ({array}, {pointer}, i32 0, i32 0)"


def rewrite(index: Index, plan: Plan, dialect: Dialect, calls: printf.Calls) -> str:
    deleted = _deleted(index, plan)
    edits = {index.variables[symbol].span: "" for symbol in deleted}
    rewriter = FunctionRewriter(index, plan, dialect, deleted)
    literals = _Literals(index, plan, dialect)
    changed = {}
    for function, body in index.definitions():
        body = calls.replace(body, literals.operand, literals.pointer_type)
        if (rewritten := rewriter.rewrite(function, body)) != function:
            changed[function.symbol] = rewritten
            edits[function.span] = rewritten.text
    if declaration := calls.redeclared(literals.pointer_type):
        edits[declaration.span] = declaration.text

    for node in _METADATA_WITH_SYMBOL.finditer(index.text, index.tail_start):
        line = metadata.forget(node[0], deleted)
        if dialect.typed_pointers:
            for symbol in lexer.symbols(line) & changed.keys():
                before, after = (
                    _pointer_to(index, f) for f in (index.functions[symbol], changed[symbol])
                )
                line = line.replace(before, after)
        edits[node.span()] = line

    added = [
        *(
            _constant(symbol, "private unnamed_addr ", text)
            for text, symbol in literals.symbols.items()
        ),
        *(
            _constant(index.symbol(n), "", data)
            for n, data in plan.tables.items()
            if data is not None
        ),
    ]
    edits[index.gap] = "".join(f"\n{line}" for line in added)
    trailer = [
        *rewriter.groups.definitions,
        *rewriter.argument_lists.definitions,
    ]
    return index.spliced(edits) + "".join(f"{line}\n" for line in trailer)


def _deleted(index: Index, plan: Plan) -> set[str]:
    names = (*plan.slots, *plan.removed, *plan.tables)
    deleted = {index.symbol(name) for name in names} & index.variables.keys()
    if annotations := index.variables.get("@llvm.global.annotations"):
        # Without their list, the translator would take these strings for variables.
        for symbol in lexer.symbols(annotations.rest) & index.variables.keys():
            is_text = _ANNOTATION_TEXT in index.variables[symbol].rest
            if is_text and not any(
                symbol in lexer.symbols(body) for _, body in index.definitions()
            ):
                deleted.add(symbol)
    return deleted | {alias for alias, targets in index.aliases.items() if targets & deleted}


def _constant(symbol: str, linkage: str, data: bytes | int) -> str:
    value = f"i8 {data}" if isinstance(data, int) else f'[{len(data)} x i8] c"{lexer.escape(data)}"'
    return f"{symbol} = {linkage}addrspace({CONSTANT}) constant {value}, align 1"


def _pointer_to(index: Index, function: Function) -> str:
    """How a typed pointer to a function ends, its symbol included."""
    return f"({', '.join(map(index.types.text_at, function.parameters))})* {function.symbol}"
