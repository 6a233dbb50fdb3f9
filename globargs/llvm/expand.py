"""Turning the constants that name converted globals into instructions at a function's entry.

Each is computed once, so a phi that repeats a predecessor gets the identical value both times.
"""

from collections.abc import Mapping

from globargs.llvm import constants, operands
from globargs.llvm.builder import Builder
from globargs.llvm.constants import BINARY, CASTS, Value
from globargs.llvm.lexer import Nested, Unsupported, run
from globargs.llvm.module import Index
from globargs.llvm.types import GENERIC, GLOBAL
from globargs.model import Slot

_BRACKETS = {"[": ("[", "]"), "{": ("{ ", " }"), "<": ("<", ">"), "<{": ("<{ ", " }>")}


class Converted:
    """The symbols to replace, and their constants, each parsed once for the whole module."""

    def __init__(self, index: Index, slots: Mapping[str, Slot]) -> None:
        self.index = index
        self.slots = {
            s: slot for n, slot in slots.items() if (s := index.symbol(n)) in index.variables
        }
        self.symbols = {*self.slots}
        self.symbols |= {a for a, targets in index.aliases.items() if targets & self.slots.keys()}
        self._parsed: dict[str, Value] = {}
        self._pointees: dict[str, str] = {}

    def parse(self, text: str) -> Value:
        if text not in self._parsed:
            self._parsed[text] = constants.parse_untyped(self.index.types, text)
        return self._parsed[text]

    def pointee(self, symbol: str) -> str:
        if symbol not in self._pointees:
            self._pointees[symbol] = self.index.types.text_at(self.index.variables[symbol].rest)
        return self._pointees[symbol]


class Expander:
    """The entry code of one function."""

    def __init__(
        self, converted: Converted, builder: Builder, arguments: Mapping[str, str]
    ) -> None:
        """`arguments` has the local name of each implicit parameter."""
        self._converted = converted
        self._builder = builder
        self._arguments = arguments
        self._expanded: dict[str, str] = {}
        self._deferred: dict[str, str] = {}
        self.twins: dict[str, str] = {}
        """For a generic pointer that is known to be global, the same address in global space."""

    def substitute(self, line: str) -> tuple[str, list[str]]:
        """Replaces a line's constants. Also returns the new names, to be passed to `need`."""
        pieces: list[str] = []
        names = []
        position = 0
        for start, end in operands.spans(line, self._converted.symbols):
            text = line[start:end]
            if text[0] in "[{<":
                value = operands.parse_aggregate(self._converted.index.types, line, start, end)
                name = self._expand_once(value.source, value)
            else:
                name = self._expanded.get(text) or self._expand_once(
                    text, self._converted.parse(text)
                )
            pieces += (line[position:start], name)
            names.append(name)
            position = end
        return "".join([*pieces, line[position:]]), names

    def need(self, name: str) -> str:
        """Casts to generic space are put off until something really uses them."""
        if name in self._deferred:
            self._builder.do(f"{name} = {self._deferred.pop(name)}")
        return name

    def address(self, slot: Slot, pointee: str = "i8") -> str:
        builder, dialect = self._builder, self._builder.dialect
        base = self._arguments[slot.argument]
        if not slot.indirect:
            return builder.offset(base, slot.offset, pointee)
        pointer = dialect.pointer(pointee)
        place = builder.offset(base, slot.offset, pointer)
        load = f"load {pointer}, {dialect.pointer(pointer)} {place}, align {dialect.pointer_size}"
        return builder.value(load)

    def _expand_once(self, key: str, value: Value) -> str:
        if key not in self._expanded:
            self._expanded[key] = run(self._expand(value)) or value.text
        return self._expanded[key]

    def _expand(self, value: Value) -> Nested[str | None]:
        """The local that holds a constant's value, or None if it can stay a constant."""
        if value.form == "atom":
            symbol = value.head
            if symbol in self._converted.symbols and symbol not in self._expanded:
                aliasee = self._converted.index.aliasee(symbol)
                self._expanded[symbol] = (
                    (yield self._expand(aliasee)) if aliasee else self._global(symbol)
                )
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
        return self._generic(value, names) or self._builder.value(self._instruction(value, names))

    def _global(self, symbol: str) -> str:
        builder, dialect = self._builder, self._builder.dialect
        pointee = self._converted.pointee(symbol) if dialect.typed_pointers else "i8"
        address = self.address(self._converted.slots[symbol], pointee)
        space = self._converted.index.variables[symbol].space
        if space == GLOBAL:
            return address
        # No cast leads from global space to constant space.
        number = builder.value(
            f"ptrtoint {dialect.pointer(pointee)} {address} to {dialect.address_type}"
        )
        # rusticl would fold the two casts into one that crashes it. No address is all ones, but
        # its compiler cannot know that.
        word = dialect.address_type
        is_all_ones = builder.value(f"icmp eq {word} {number}, -1")
        number = builder.value(f"select i1 {is_all_ones}, {word} 0, {word} {number}")
        return builder.value(
            f"inttoptr {dialect.address_type} {number} to {dialect.pointer(pointee, space)}"
        )

    def _generic(self, value: Value, names: list[str | None]) -> str | None:
        """Does a generic pointer's arithmetic in global space, and defers the cast."""
        source, name = value.operands[0], names[0]
        if name is None or source.type.kind != "pointer":
            return None
        result = value.other.type_text if value.other and value.head in CASTS else source.type_text
        twin_type = in_global_space(result)
        if value.head == "addrspacecast" and source.type.count == GLOBAL and twin_type != result:
            twin = name
            if twin_type != source.type_text:
                twin = self._builder.value(f"bitcast {source.type_text} {name} to {twin_type}")
        elif name in self.twins and value.head == "getelementptr" and _has_scalar_indices(value):
            typed = f"{twin_type} {self.twins[name]}"
            twin = self._builder.value(self._instruction(value, names, first=typed))
            if self._builder.dialect.typed_pointers:
                # The result's type is not written down, so let LLVM work it out again.
                generic = self._builder.value(self._instruction(value, names))
                self.twins[generic] = twin
                return generic
        else:
            return None
        generic = self._builder.fresh()
        self.twins[generic] = twin
        self._deferred[generic] = f"addrspacecast {twin_type} {twin} to {result}"
        return generic

    def _operand(self, operand: Value, name: str | None) -> str:
        return self.need(name) if name else operand.text

    def _instruction(self, value: Value, names: list[str | None], first: str = "") -> str:
        typed = [first] if first else []
        for operand, name in list(zip(value.operands, names, strict=True))[len(typed) :]:
            is_untyped = typed and value.head in BINARY
            text = self._operand(operand, name)
            typed.append(text if is_untyped else f"{operand.type_text} {text}")
        listed = ", ".join(typed)
        if value.other and value.head in CASTS:
            listed = f"{listed} to {value.other.type_text}"
        elif value.other:
            listed = f"{value.other.type_text}, {listed}"
        return f"{value.head} {value.flags}{listed}"

    def _aggregate(self, value: Value, names: list[str | None]) -> str:
        """An aggregate constant cannot hold a local, so its locals are inserted one by one."""
        pairs = list(zip(value.operands, names, strict=True))
        opener, closer = _BRACKETS[value.head]
        constant = (f"{op.type_text} {'undef' if name else op.text}" for op, name in pairs)
        result = opener + ", ".join(constant) + closer
        for position, (operand, name) in enumerate(pairs):
            if name:
                element = f"{operand.type_text} {self.need(name)}"
                if operand.type.kind == "pointer" and not self._builder.dialect.typed_pointers:
                    # llvm-spirv takes an aggregate's pointers for byte pointers, and adds no cast.
                    as_bytes = self._builder.value(f"getelementptr i8, {element}, i32 0")
                    element = f"{operand.type_text} {as_bytes}"
                into = f"{value.type_text} {result}, {element}"
                is_vector = value.head == "<"
                result = self._builder.value(
                    f"insertelement {into}, i32 {position}"
                    if is_vector
                    else f"insertvalue {into}, {position}"
                )
        return result


def _has_scalar_indices(value: Value) -> bool:
    return all(index.type.kind == "integer" for index in value.operands[1:])


def in_global_space(pointer_type: str) -> str:
    """The global-space form of a generic pointer type. Other types come back as they are."""
    for ending in ("", "*"):
        generic = f"addrspace({GENERIC}){ending}"
        if pointer_type.endswith(generic):
            return f"{pointer_type.removesuffix(generic)}addrspace({GLOBAL}){ending}"
    return pointer_type
