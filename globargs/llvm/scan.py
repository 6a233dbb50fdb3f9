"""From the text of a module to facts."""

import re

from globargs.llvm import escape, lexer, printf
from globargs.llvm.index import Function as Definition
from globargs.llvm.index import Index
from globargs.llvm.lexer import NAME, Cursor, Unsupported
from globargs.llvm.types import CONSTANT, GENERIC, GLOBAL
from globargs.llvm.variables import Variables
from globargs.model import reasons
from globargs.model.facts import Facts, Function, Global, Parameter, Reason

DEBUG_LINE = re.compile(r"\n +(?:#dbg_|(?:tail )?call void @llvm\.dbg\.).*")
# What comes before such an operand. An annotation's first is the value annotated, which may be any.
# The translator follows a block, given to an enqueue or a query, back to its variable.
_NEEDS_CONSTANT = re.compile(
    r" (?:asm |catch |filter |blockaddress\(|ptrauth \("
    r"|@llvm\.[\w.]*annotation[^,]*,|@__enqueue_kernel|@__get_kernel_)"
)
_RUN_BY_DRIVER = re.compile(rf"\n!\d+ = !\{{.* (@{NAME}), i32 3[34]\}}")
_BY_VALUE = re.compile(r" byval\(")
_OPAQUE_HANDLE = ("%opencl.", "%spirv.")


class _Scanner:
    def __init__(self, index: Index, variables: Variables, calls: printf.Calls) -> None:
        self.index = index
        self.printf_calls = calls
        self.globals = dict(variables.globals)
        self.names = {index.symbol(name): name for name in self.globals}
        self.tables = {index.symbol(name) for name in variables.tables}
        self.defined = {f.symbol: lexer.name_of(f.symbol) for f, _ in index.definitions()}
        self.fixed = {
            symbol: reasons.function_pointer(lexer.name_of(symbol))
            for symbol in (*variables.function_pointers, *_run_by_driver(index))
        }
        self.stored_spaces: frozenset[int] = frozenset()

    def function(self, function: Definition, body: str, trace_addresses: bool) -> Function:
        name = self.defined[function.symbol]
        if "dbg" in body:
            body = DEBUG_LINE.sub("", body)
        body = self.printf_calls.replace(body, self._note_printed, "")
        calls, mentioned = self._calls_and_mentions(body, name)
        if "@" in function.suffix:
            in_header = self.index.targets(lexer.symbols(function.suffix))
            self._block(in_header, "a use in a function's attributes", name)
            mentioned |= in_header
        for symbol in mentioned & self.defined.keys():
            self.fixed[symbol] = reasons.function_pointer(self.defined[symbol])
        if mentioned & self.tables:
            raise Unsupported("code that reads a table meant for the runtime")
        if "..." in function.parameters:
            self.fixed[function.symbol] = reasons.variadic(name)

        used = mentioned & self.names.keys()
        if used and trace_addresses:
            self._note_address_taken(body, name)
        if not self.stored_spaces or (CONSTANT not in self.stored_spaces and "e(2)" in body):
            self.stored_spaces |= escape.stored_spaces(self.index, body)
        is_kernel = function.is_kernel
        return Function(
            name,
            len(function.parameters),
            frozenset(map(self.names.__getitem__, used)),
            frozenset(map(self.defined.__getitem__, calls)),
            entry_names=(name,) if is_kernel else (),
            parameters=tuple(map(self._parameter, function.parameters)) if is_kernel else (),
            exported=not function.is_private,
        )

    def _calls_and_mentions(self, body: str, function: str) -> tuple[set[str], set[str]]:
        calls, mentioned, pinned = set(), set(), set()
        line_end, marker = -1, None
        for match in lexer.symbol_pattern(body).finditer(body):
            symbol = match[1]
            if match[2] and symbol in self.defined and self._is_plain_call(body, match):
                calls.add(symbol)
            elif symbol:
                mentioned.add(symbol)
                if match.start() > line_end:
                    line_start = body.rfind("\n", 0, match.start())
                    line_end = lexer.end_of_line(body, match.end())
                    marker = _NEEDS_CONSTANT.search(body, line_start, line_end)
                if marker and marker.end() <= match.start():
                    pinned.add(symbol)
        if pinned:
            self._block(self.index.targets(pinned), "a use that must be a constant", function)
        return calls, self.index.targets(mentioned)

    def _is_plain_call(self, body: str, callee: re.Match[str]) -> bool:
        """A call whose arguments do not match still verifies, and more would not match either."""
        parameters = self.index.functions[callee[1]].parameters
        if "..." in parameters:
            return True
        arguments, _ = lexer.split_list(body, callee.end())
        return len(arguments) == len(parameters) and not body.endswith("...) ", 0, callee.start())

    def _block(self, symbols: set[str], what: str, function: str) -> None:
        for name in map(self.names.__getitem__, symbols & self.names.keys()):
            obstacle = self.globals[name].obstacle or reasons.not_understood(what, function)
            self.globals[name] = self.globals[name]._replace(obstacle=obstacle)

    def _note_printed(self, variable: Global, text: bytes) -> str:
        self.globals[variable.name] = self.globals[variable.name]._replace(printed=True)
        return "i8 0"

    def _note_address_taken(self, body: str, function: str) -> None:
        for symbol in self.index.targets(escape.address_taken(body)) & self.names.keys():
            variable = self.globals[self.names[symbol]]
            if variable.address_taken_in is None:
                self.globals[variable.name] = variable._replace(address_taken_in=function)

    def _parameter(self, text: str) -> Parameter:
        pointer_size = self.index.pointer_size
        if by_value := _BY_VALUE.search(text):
            aggregate = self.index.types.parse(Cursor(text, by_value.end()))
            return Parameter("by_value", aggregate.size, aggregate.align)
        parsed = self.index.types.parse(Cursor(text))
        if parsed.kind not in ("pointer", "unsized"):
            return Parameter("value", parsed.size, parsed.align)
        is_memory = parsed.kind == "pointer" and parsed.count in (GLOBAL, CONSTANT, GENERIC)
        if is_memory and not text.startswith(_OPAQUE_HANDLE):
            return Parameter("pointer", pointer_size, pointer_size)
        return Parameter("opaque", pointer_size, pointer_size)


def _run_by_driver(index: Index) -> list[str]:
    """Kernels whose execution mode is Initializer or Finalizer, so that no one passes arguments."""
    has_modes = index.text.find("\n!spirv.ExecutionMode = ", index.tail_start) >= 0
    return _RUN_BY_DRIVER.findall(index.text, index.tail_start) if has_modes else []


def scan(index: Index, variables: Variables, calls: printf.Calls, trace_addresses: bool) -> Facts:
    scanner = _Scanner(index, variables, calls)
    functions = {}
    for function, body in index.definitions():
        described = scanner.function(function, body, trace_addresses)
        functions[described.name] = described
    fixed: dict[str, Reason] = {lexer.name_of(s): reason for s, reason in scanner.fixed.items()}
    for name in fixed.keys() & functions.keys():
        functions[name] = functions[name]._replace(fixed_signature=fixed[name])
    return Facts(
        index.pointer_size,
        scanner.globals,
        functions,
        variables.tables,
        stores_pointers=bool(scanner.stored_spaces),
        stores_constant_pointers=CONSTANT in scanner.stored_spaces,
    )
