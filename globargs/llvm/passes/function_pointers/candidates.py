"""The functions that a call through a pointer may reach."""

import re
from collections import defaultdict
from collections.abc import Sequence, Set

from globargs.llvm import calls, constants, lexer
from globargs.llvm.index import Index
from globargs.llvm.lexer import NAME, Cursor

_VTABLE_ENTRY = "ptr addrspace(1)"
_VTABLES = ("@_ZTV", "@_ZTC")
_NEVER_CALLED = frozenset({"@__cxa_pure_virtual", "@__cxa_deleted_virtual"})
# An offset and the type's description come before the first function.
_HEADER_ENTRIES = 2
_LOADED = re.compile(rf"load ptr addrspace\(1\), ptr(?: addrspace\([14]\))? (%{NAME}),")
_STEPPED = re.compile(
    rf"getelementptr [a-z ]*?(i8|ptr addrspace\(1\)), ptr addrspace\(1\) (%{NAME}), i\d+ (\d+)$"
)


def signature(index: Index, head: str, arguments: Sequence[str]) -> tuple[str, ...]:
    return calls.returned(index, head), *(
        a if a == "..." else index.types.text_at(a) for a in arguments
    )


class Candidates:
    def __init__(self, index: Index, address_taken: Set[str]) -> None:
        self._index = index
        self._by_signature = defaultdict(list)
        for symbol in sorted(address_taken - _NEVER_CALLED):
            function = index.functions[symbol]
            if not function.is_kernel:
                key = signature(index, function.prefix, function.parameters)
                self._by_signature[key].append(symbol)
        self._slots: defaultdict[int, set[str]] = defaultdict(set)
        for symbol, variable in index.variables.items():
            if symbol.startswith(_VTABLES) and not variable.is_declaration:
                for table in constants.parse(index.types, Cursor(variable.rest)).operands:
                    self._add_table([lexer.symbols(entry.text) for entry in table.operands])

    def _add_table(self, entries: list[set[str]]) -> None:
        """Slots count from somewhere between the header and the first function."""
        places = [p for p, held in enumerate(entries) if held & self._index.functions.keys()]
        for start in range(_HEADER_ENTRIES, places[0] + 1) if places else ():
            for place in places:
                self._slots[place - start] |= entries[place]

    def of(self, call: calls.Call, body: str) -> list[str]:
        fitting = self._by_signature[signature(self._index, call.head, call.arguments)]
        if call.callee[0] != "%":
            return [symbol for symbol in fitting if symbol in lexer.symbols(call.callee)]
        slot = self._slot(call, body)
        return fitting if slot is None else [s for s in fitting if s in self._slots[slot]]

    def _slot(self, call: calls.Call, body: str) -> int | None:
        """For a virtual call, which entry of the vtable it reads."""

        def made(value: str) -> str:
            start = body.find(prefix := f"\n  {value} = ")
            line = body[start + len(prefix) : lexer.end_of_line(body, start + 1)]
            return line.partition(", !")[0] if start >= 0 else ""

        is_virtual = self._slots and calls.callee_type(self._index, call) == _VTABLE_ENTRY
        if not is_virtual or not (entry := _LOADED.match(made(call.callee))):
            return None
        table, slot = entry[1], 0
        if step := _STEPPED.match(made(table)):
            table = step[2]
            slot = int(step[3]) // (self._index.pointer_size if step[1] == "i8" else 1)
        return slot if _LOADED.match(made(table)) else None
