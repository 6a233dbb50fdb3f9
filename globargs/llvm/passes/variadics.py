"""SPIR-V has no variadic functions, so the further arguments travel in a struct."""

import re

from globargs.llvm import calls, constants
from globargs.llvm.builder import Builder
from globargs.llvm.index import Function
from globargs.llvm.lexer import NAME, Cursor, split_list
from globargs.llvm.module import LlvmModule

SUMMARY = "passes the further arguments of variadic functions in a struct"

_GENERIC = "ptr addrspace(4)"
_NEXT = re.compile(rf"(?<=\n)  (%{NAME}) = va_arg (.*)")
_ENTRY_LABEL = re.compile(r"(?:\n[^ \n].*)?")
_VARIADIC_TYPE = re.compile(r"(?<= )\((.*?)(?:, )?\.\.\.\) $")


def run(module: LlvmModule, warnings: list[str]) -> LlvmModule:
    module = module.with_opaque_pointers()
    index = module.index
    edits = {f.span: _Rewriter(module).function(f, body).text for f, body in index.definitions()}
    return module.edited(index.spliced(edits))


class _Rewriter:
    def __init__(self, module: LlvmModule) -> None:
        self._index = module.index
        self._code = Builder(module.dialect, module.index.local_prefix)
        self._rest = f"{module.index.local_prefix}rest"
        self._variables: list[str] = []

    def function(self, function: Function, body: str) -> Function:
        body = _NEXT.sub(self._next, calls.replace(body, self._call))
        entry = _ENTRY_LABEL.match(body)
        start = entry.end() if entry else 0
        body = "".join([body[:start], *self._variables, body[start:]])
        own = [f"{_GENERIC} {self._rest}" if p == "..." else p for p in function.parameters]
        return function._replace(parameters=own, body=body)

    def _call(self, call: calls.Call) -> str | None:
        code, callee = self._code, self._index.functions.get(call.callee)
        if call.callee.startswith("@llvm.va_"):
            places = list(map(self._plain, call.arguments))
            if call.callee.startswith("@llvm.va_start"):
                code.do(f"store {_GENERIC} {self._rest}, {places[0]}")
            elif call.callee.startswith("@llvm.va_copy"):
                code.do(
                    f"store {_GENERIC} {code.value(f'load {_GENERIC}, {places[1]}')}, {places[0]}"
                )
            return code.take()
        stated = _VARIADIC_TYPE.search(call.head)
        if not stated or (callee and callee.body is None):
            return None
        fixed = len(split_list(stated[1], 0)[0])
        further = list(map(self._plain, call.arguments[fixed:]))
        held = f"{{ {', '.join(map(self._index.types.text_at, further)) or 'i8'} }}"
        pack = code.fresh()
        self._variables.append(f"\n  {pack} = alloca {held}, align 16")
        for place, argument in enumerate(further):
            field = code.value(f"getelementptr inbounds {held}, ptr {pack}, i32 0, i32 {place}")
            code.do(f"store {argument}, ptr {field}")
        passed = f"{_GENERIC} {code.value(f'addrspacecast ptr {pack} to {_GENERIC}')}"
        head, arguments = call.head[: stated.start()], [*call.arguments[:fixed], passed]
        return f"{code.take()}\n{call._replace(head=head, arguments=arguments).text}"

    def _next(self, match: re.Match[str]) -> str:
        code, word = self._code, self._code.dialect.address_type
        place, wanted, *_ = split_list(match[2], 0)[0]
        layout = self._index.types.parse(Cursor(wanted))
        start = code.value(f"load {_GENERIC}, {place}")
        bits = code.value(f"ptrtoint {_GENERIC} {start} to {word}")
        gap = code.value(f"and {word} {code.value(f'sub {word} 0, {bits}')}, {layout.align - 1}")
        field = code.value(f"getelementptr inbounds i8, {_GENERIC} {start}, {word} {gap}")
        after = code.value(f"getelementptr inbounds i8, {_GENERIC} {field}, {word} {layout.size}")
        code.do(f"store {_GENERIC} {after}, {place}")
        code.do(f"{match[1]} = load {wanted}, {_GENERIC} {field}")
        return code.take()

    def _plain(self, argument: str) -> str:
        """Without its attributes."""
        value = constants.parse(self._index.types, Cursor(argument))
        return f"{value.type_text} {value.text}"
