"""Turning the constants that name converted globals into instructions at a function's entry.

Each constant is worked out once for the module, and each function takes the instructions it needs.
So a phi that repeats a predecessor gets the identical value both times.
"""

import re
from collections.abc import Mapping

from globargs.llvm import constants, operands
from globargs.llvm.builder import Builder, Dialect
from globargs.llvm.constants import BINARY, CASTS, Value
from globargs.llvm.index import Index
from globargs.llvm.lexer import Unsupported, run
from globargs.llvm.types import GLOBAL
from globargs.model.facts import Slot
from globargs.support.nesting import Nested

_BRACKETS = {"[": ("[", "]"), "{": ("{ ", " }"), "<": ("<", ">"), "<{": ("<{ ", " }>")}
# How nearly every use looks in HIP: one cast of a symbol, with no bracket left open before it.
_ONE_CAST = re.compile(
    r'([^][(){<"@]*(?:(?:\(\d+\)|\[\d+ x \w+\])[^][(){<"@]*)* )'
    r"(addrspacecast \(ptr addrspace\(1\) @[\w.]+ to ptr addrspace\(4\)\))([^@]*)"
)


class _Definitions(Builder):
    """Instructions that go nowhere until a function needs them."""

    def __init__(self, dialect: Dialect, prefix: str) -> None:
        super().__init__(dialect, prefix)
        self._name = re.compile(rf"{re.escape(prefix)}\d+\.")
        self._defined: dict[str, tuple[str, list[str]]] = {}

    def value(self, instruction: str) -> str:
        # With the final dot, no name is the start of another.
        name = f"{self.fresh()}."
        self._defined[name] = (f"  {name} = {instruction}", self._name.findall(instruction))
        return name

    def closure(self, names: list[str]) -> list[str]:
        """The lines that define `names`, each after those that it uses."""
        needed = set()
        while names:
            name = names.pop()
            if name not in needed and name in self._defined:
                needed.add(name)
                names += self._defined[name][1]
        return [self._defined[name][0] for name in sorted(sorted(needed), key=len)]


class Expander:
    def __init__(
        self,
        index: Index,
        dialect: Dialect,
        slots: Mapping[str, Slot],
        arguments: Mapping[str, str],
    ) -> None:
        """`arguments` has the local name of each implicit parameter, the same in every function."""
        self._index = index
        self._dialect = dialect
        self._arguments = arguments
        self._slots = {index.symbol(name): slot for name, slot in slots.items()}
        self._expanded: dict[str, str] = {}
        self._builder = _Definitions(dialect, f"{index.local_prefix}c")
        self.entry_code = self._builder.closure
        self.symbols = self._slots.keys() & index.variables.keys()
        self.symbols |= {a for a, targets in index.aliases.items() if targets & self._slots.keys()}

    def substitute(self, line: str) -> tuple[str, list[str]]:
        """Replaces a line's constants. Also returns the names that took their places."""
        plain = _ONE_CAST.fullmatch(line)
        if plain and (name := self._expanded.get(plain[2])):
            return f"{plain[1]}{name}{plain[3]}", [name]
        pieces: list[str] = []
        names = []
        position = 0
        for start, end in operands.spans(line, self.symbols):
            text = line[start:end]
            if text[0] in "[{<":
                value = operands.parse_aggregate(self._index.types, line, start, end)
                name = self._expanded.get(value.source) or self._remember(value)
            else:
                name = self._expanded.get(text) or self._remember(
                    constants.parse_untyped(self._index.types, text)
                )
            pieces += (line[position:start], name)
            names.append(name)
            position = end
        pieces.append(line[position:])
        return "".join(pieces), names

    def address(self, slot: Slot, pointee: str = "i8") -> str:
        builder, dialect = self._builder, self._dialect
        base = self._arguments[slot.argument]
        if not slot.indirect:
            return builder.offset(base, slot.offset, pointee)
        pointer = dialect.pointer(pointee)
        place = builder.offset(base, slot.offset, pointer)
        load = f"load {pointer}, {dialect.pointer(pointer)} {place}, align {dialect.pointer_size}"
        return builder.value(load)

    def _remember(self, value: Value) -> str:
        name = self._expanded[value.source] = run(self._expand(value)) or value.text
        return name

    def _expand(self, value: Value) -> Nested[str | None]:
        """The local that holds a constant's value, or None if it can stay a constant."""
        if value.form == "atom":
            symbol = value.head
            if symbol in self.symbols and symbol not in self._expanded:
                aliasee = self._index.aliasee(symbol)
                name = (yield self._expand(aliasee)) if aliasee else self._global(symbol)
                self._expanded[symbol] = name
            return self._expanded.get(symbol)
        names: list[str | None] = []
        for operand in value.operands:
            names.append((yield self._expand(operand)))
        if not any(names):
            return None
        if value.head == "splat":
            raise Unsupported("a vector of addresses")
        if value.form == "aggregate":
            return self._aggregate(value, names)
        typed = [f"{o.type_text} {n or o.text}" for o, n in zip(value.operands, names, strict=True)]
        if value.head in BINARY:
            typed[1] = names[1] or value.operands[1].text
        return self._builder.value(_instruction(value, typed))

    def _global(self, symbol: str) -> str:
        builder, dialect, variable = self._builder, self._dialect, self._index.variables[symbol]
        pointee = self._index.types.text_at(variable.rest) if dialect.typed_pointers else "i8"
        address = self.address(self._slots[symbol], pointee)
        if variable.space == GLOBAL:
            return address
        # No cast leads from global space to constant space, and rusticl would fold a bare round
        # trip into one and crash. No address is all ones, but its compiler cannot know that.
        word = dialect.address_type
        number = builder.value(f"ptrtoint {dialect.pointer(pointee)} {address} to {word}")
        is_all_ones = builder.value(f"icmp eq {word} {number}, -1")
        number = builder.value(f"select i1 {is_all_ones}, {word} 0, {word} {number}")
        target = dialect.pointer(pointee, variable.space)
        return builder.value(f"inttoptr {word} {number} to {target}")

    def _aggregate(self, value: Value, names: list[str | None]) -> str:
        """An aggregate constant cannot hold a local, so its locals are inserted one by one."""
        pairs = list(zip(value.operands, names, strict=True))
        opener, closer = _BRACKETS[value.head]
        constant = (f"{o.type_text} {'undef' if name else o.text}" for o, name in pairs)
        result = opener + ", ".join(constant) + closer
        opcode, index = ("insertelement", "i32 ") if value.head == "<" else ("insertvalue", "")
        for position, (operand, name) in enumerate(pairs):
            if name is None:
                continue
            if operand.type.kind == "pointer" and not self._dialect.typed_pointers:
                # llvm-spirv takes an aggregate's pointers for byte pointers, and adds no cast.
                name = self._builder.value(f"getelementptr i8, {operand.type_text} {name}, i32 0")
            into, element = f"{value.type_text} {result}", f"{operand.type_text} {name}"
            result = self._builder.value(f"{opcode} {into}, {element}, {index}{position}")
        return result


def _instruction(value: Value, typed: list[str]) -> str:
    listed = ", ".join(typed)
    if value.other and value.head in CASTS:
        listed = f"{listed} to {value.other.type_text}"
    elif value.other:
        listed = f"{value.other.type_text}, {listed}"
    return f"{value.head} {value.flags}{listed}"
