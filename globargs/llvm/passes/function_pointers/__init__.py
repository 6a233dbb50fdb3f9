"""No driver calls through a pointer, and llvm-spirv cannot even translate a vtable.

The module is the whole program, so a number stands for each function's address, and each call
through a pointer becomes a call of a function that switches on that number.
"""

import re
from collections.abc import Sequence

from globargs.llvm import calls, lexer
from globargs.llvm.index import Function, Index, parameter_name
from globargs.llvm.lexer import NAME
from globargs.llvm.module import LlvmModule
from globargs.llvm.passes.function_pointers import candidates, nulls
from globargs.llvm.variables import LISTS
from globargs.model import tables
from globargs.plan import dispatch

SUMMARY = "numbers the functions whose address is taken, and calls them through a switch"

_ADDRESS = re.compile(
    rf'"[^"]*"|addrspacecast \(ptr (@{NAME}) to (ptr(?: addrspace\(\d+\))?)\)|(@{NAME})(\(?)'
)
_ANY_INDIRECT_CALL = re.compile(rf" (?:%{NAME}|null)\(|\)\(")
_FUNCTION_PARAMETER = re.compile(r"ptr (?!addrspace|.*\bby(?:val|ref)\()")
_ENTRY = re.compile(rf"(?:\n{NAME}:.*)?")


def run(module: LlvmModule, warnings: list[str]) -> LlvmModule:
    if not _is_needed(module):
        return module
    module = module.without_debug_info().with_opaque_pointers()
    return module.edited(_Rewriter(module).text())


def _is_needed(module: LlvmModule) -> bool:
    index = module.index
    if any(_ANY_INDIRECT_CALL.search(body) for _, body in index.definitions()):
        return True
    # The translator has its own way with the blocks of OpenCL C.
    return not module.is_opencl_c and bool(_address_taken(index))


def _address_taken(index: Index) -> set[str]:
    held = (variable.rest for symbol, variable in index.variables.items() if symbol not in LISTS)
    texts = (*held, *(body for _, body in index.definitions()))
    found = {
        s for text in texts for s, call in lexer.symbol_pattern(text).findall(text) if not call
    }
    return found & index.functions.keys()


def _renamed(body: str | None, parameter: str, name: str) -> str:
    old = parameter_name(parameter)
    return lexer.LOCAL.sub(lambda found: name if found[0] == old else found[0], body or "")


class _Rewriter:
    def __init__(self, module: LlvmModule) -> None:
        self._index = index = module.index
        self._dialect = module.dialect
        taken = _address_taken(index)
        numbers = dispatch.numbers(map(lexer.name_of, taken))
        self._numbers = {symbol: numbers[lexer.name_of(symbol)] for symbol in taken}
        self._candidates = candidates.Candidates(index, taken)
        self._fresh: set[str] = set()
        self._switches: dict[tuple[object, ...], tuple[str, str]] = {}

    def text(self) -> str:
        index, edits = self._index, {}
        for function, body in index.definitions():
            function = function._replace(body=self._body(function, body))
            if function.is_kernel and index.is_hip:
                function = self._with_numbers_as_arguments(function)
            edits[function.span] = function.text
        for symbol, variable in index.variables.items():
            if symbol not in LISTS:
                end = variable.span[1]
                edits[end - len(variable.rest), end] = self._numbered(variable.rest)
        edits[index.gap] = "".join(text for _, text in self._switches.values())
        return index.spliced(edits)

    def _body(self, function: Function, body: str) -> str:
        def change(call: calls.Call) -> str | None:
            is_direct = call.callee[0] == "@"
            return (
                None if is_direct else self._through_switch(call, self._candidates.of(call, body))
            )

        changed = self._numbered(calls.replace(body, change))
        return nulls.as_zero(self._index, self._dialect, function, changed)

    def _with_numbers_as_arguments(self, kernel: Function) -> Function:
        """A runtime would take a pointer parameter for memory, and the driver would refuse it."""
        if kernel.body is None:
            return kernel
        parameters, casts, word = list(kernel.parameters), "", self._dialect.address_type
        for place, parameter in enumerate(parameters):
            if _FUNCTION_PARAMETER.match(parameter):
                parameters[place] = f"{word} {parameter_name(parameter)}"
                pointer = f"{self._index.local_prefix}function{place}"
                casts += f"\n  {pointer} = inttoptr {parameters[place]} to ptr"
                kernel = kernel._replace(body=_renamed(kernel.body, parameter, pointer))
        body = _ENTRY.sub(lambda start: start[0] + casts, kernel.body or "", 1)
        return kernel._replace(parameters=parameters, body=body)

    def _numbered(self, text: str) -> str:
        def number(match: re.Match[str]) -> str:
            symbol = match[1] or match[3]
            if match[4] or symbol not in self._numbers:
                return match[0]
            integer = f"{self._dialect.address_type} {self._numbers[symbol]}"
            return f"inttoptr ({integer} to {match[2] or 'ptr'})"

        return _ADDRESS.sub(number, text)

    def _through_switch(self, call: calls.Call, cases: Sequence[str]) -> str:
        index = self._index
        result, *types = candidates.signature(index, call.head, call.arguments)
        pointer = calls.callee_type(index, call)
        key = (result, pointer, *types, *cases)
        if key not in self._switches:
            symbol = index.fresh_symbol(
                f"{tables.DISPATCH_PREFIX}{len(self._switches)}", self._fresh
            )
            self._switches[key] = symbol, self._switch(symbol, result, [pointer, *types], cases)
        arguments = [f"{pointer} {call.callee}", *call.arguments]
        return f"{call.start}spir_func {result} {self._switches[key][0]}({', '.join(arguments)})"

    def _switch(self, symbol: str, result: str, types: list[str], cases: Sequence[str]) -> str:
        parameters = ", ".join(f"{kind} %a{place}" for place, kind in enumerate(types))
        word = self._dialect.address_type
        labels = " ".join(f"{word} {self._numbers[f]}, label %f{self._numbers[f]}" for f in cases)
        lines = [
            f"\ndefine internal spir_func {result} {symbol}({parameters}) convergent nounwind {{",
            # A cast to a generic pointer may have changed the higher bits.
            f"  %bits = ptrtoint {types[0]} %a0 to {word}",
            f"  %low = and {word} %bits, {(1 << dispatch.NUMBER_BITS) - 1}",
            f"  switch {word} %low, label %none [{labels}]",
        ]
        for target in cases:
            function, number = self._index.functions[target], self._numbers[target]
            passed = ", ".join(
                f"{own.removesuffix(parameter_name(own)) if function.body else own} %a{place}"
                for place, own in enumerate(function.parameters, 1)
            )
            call = f"call {calls.convention(function)}{result} {target}({passed})"
            if result == "void":
                lines += [f"f{number}:", f"  {call}", "  ret void"]
            else:
                lines += [f"f{number}:", f"  %r{number} = {call}", f"  ret {result} %r{number}"]
        nothing = "void" if result == "void" else f"{result} zeroinitializer"
        return "\n".join([*lines, "none:", f"  ret {nothing}", "}"])
