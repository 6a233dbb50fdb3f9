"""An index over a module's words. An instruction is known by its position, called `at`.

One loop finds every instruction and files it under its opcode. All later work visits only the
opcodes it cares about, so most instructions are never looked at again.
"""

import sys
from array import array
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Container, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import chain
from typing import Any

from globargs.model.tables import decode_name, encode_name
from globargs.spirv.binary import groups, op, operands, std
from globargs.spirv.binary.enums import BY_VALUE, Decoration, Linkage
from globargs.spirv.binary.fields import Field
from globargs.spirv.binary.named import Operands
from globargs.support.errors import Error

MAX_BYTES = 1 << 30
MAX_BOUND = 1 << 26
HEADER_WORDS = 5
BUILT_IN = "__spirv_BuiltIn"

_MAGIC = 0x07230203
_NEWEST_VERSION = 0x10600
_DEBUG_SETS = ("OpenCL.DebugInfo.", "DebugInfo", "SPIRV.debug", "NonSemantic.Shader.DebugInfo.")
_NAMED = {number for name, number in vars(Decoration).items() if name.isupper()}
_NONZERO = bytes([0] + [1] * 255)

Mention = tuple[int, int, bool]
"""(instruction, position, certain). In an unknown instruction, the word may be a literal."""


def malformed(what: str, at: int | None = None) -> Error:
    place = "" if at is None else f" at byte {4 * at}"
    return Error(
        f"is not well-formed SPIR-V: {what}{place}", "rebuild it, or check it with spirv-val"
    )


def is_big_endian(data: bytes) -> bool:
    return data.startswith(_MAGIC.to_bytes(4, "big"))


def to_bytes(words: "array[int]", big_endian: bool) -> bytes:
    if big_endian != (sys.byteorder == "big"):
        words = words[:]
        words.byteswap()
    return words.tobytes()


def _merged(runs: Sequence[Sequence[int]]) -> Sequence[int]:
    return runs[0] if len(runs) == 1 else sorted(chain(*runs))


class View(Operands):
    """An instruction of the index, with its operands by name. `Editor.put` changes one."""

    __slots__ = ("_index", "at", "id", "opcode", "operands", "type")

    def __init__(self, index: "Index", at: int) -> None:
        words = index.words
        self._index = index
        self.at = at
        self.opcode = words[at] & 0xFFFF
        result = at + operands.result_offset(self.opcode)
        self.type = words[at + 1] if result == at + 2 else 0
        """0 if it has none, and the same for `id`."""
        self.id = words[result] if result > at else 0
        self.operands = tuple(words[result + 1 : at + (words[at] >> 16)])

    @property
    def name(self) -> str:
        """Its string, whatever the specification calls that."""
        return self._index.string(self.at, operands.string_offset(self.opcode))

    @property
    def interface(self) -> Sequence[int]:
        """Of an entry point."""
        index = self._index
        return index.words[index.after_string(self.at, 3) : index.end(self.at)]


class Index:
    def __init__(self, data: bytes) -> None:
        if len(data) > MAX_BYTES:
            raise Error(f"is larger than {MAX_BYTES >> 20} MiB", "split it into smaller modules")
        if len(data) % 4 or len(data) < 4 * HEADER_WORDS:
            raise malformed("it is cut short", len(data) // 4)
        self.big_endian = is_big_endian(data)
        self.words = array("I", data)
        if self.big_endian != (sys.byteorder == "big"):
            self.words.byteswap()
        self.data = to_bytes(self.words, False) if self.big_endian else data
        """Always little-endian."""
        magic, self.version, self.generator, self.bound = self.words[:4]
        if magic != _MAGIC:
            raise malformed("it does not start with the magic number")
        if not 0x10000 <= self.version <= _NEWEST_VERSION:
            version = f"{self.version >> 16}.{self.version >> 8 & 255}"
            raise Error(f"is SPIR-V {version}", "give globargs SPIR-V 1.0 to 1.6")
        if self.bound > MAX_BOUND:
            raise Error(f"has an id bound above {MAX_BOUND}", "run spirv-opt --compact-ids on it")
        self._is_start = bytearray(len(self.words))
        self.by_opcode: dict[int, Sequence[int]] = {}
        self._find_instructions()
        self.code_start = next(iter(self.find(op.Function)), len(self.words))
        self._decorations: dict[int, dict[int, int]] = {}
        self.extended_sets = {each.id: each.name for each in self.each(op.ExtInstImport)}
        self.debug_sets = {s for s, n in self.extended_sets.items() if n.startswith(_DEBUG_SETS)}
        if len(self.find(op.MemoryModel)) != 1:
            raise malformed("it needs exactly one OpMemoryModel")

    def _find_instructions(self) -> None:
        words, is_start = self.words, self._is_start
        kinds: dict[int, tuple[list[int], int]] = {}
        runs = defaultdict(list)
        at = HEADER_WORDS
        while at < len(words):
            length, opcode = divmod(words[at], 1 << 16)
            if length < operands.shortest(opcode):
                raise malformed("operands are missing from the instruction", at)
            kinds[words[at]] = [], length
            runs[opcode].append(kinds[words[at]][0])
            # The hottest loop there is. It runs until a new first word, or the end.
            with suppress(LookupError):
                while True:
                    positions, length = kinds[words[at]]
                    positions.append(at)
                    is_start[at] = 1
                    at += length
        if at > len(words):
            raise malformed("it is cut short in the instruction", self.holder(len(words)))
        self.by_opcode = {opcode: _merged(found) for opcode, found in runs.items()}

    def view(self, at: int) -> View:
        return View(self, at)

    def views(self, positions: Iterable[int]) -> list[View]:
        return [View(self, at) for at in positions]

    def each(self, *opcodes: int) -> list[View]:
        """Like `find`, as views. Where there may be very many, the next five are faster."""
        return self.views(self.find(*opcodes))

    def read(self, field: Field[int], at: int) -> int:
        return self.words[at + field.offsets[self.words[at] & 0xFFFF]]

    def column(self, field: Field[int], positions: Iterable[int]) -> list[int]:
        """One operand, which must not be optional, of each of these instructions."""
        words, offsets = self.words, field.offsets
        return [words[at + offsets[words[at] & 0xFFFF]] for at in positions]

    def where(
        self, field: Field[int], wanted: Container[int], positions: Iterable[int]
    ) -> list[int]:
        """Those of these instructions in which an operand has one of the wanted values."""
        words, offsets = self.words, field.offsets
        return [at for at in positions if words[at + offsets[words[at] & 0xFFFF]] in wanted]

    def by_id(self, positions: Iterable[int]) -> dict[int, int]:
        """For instructions that have a type and a result."""
        words = self.words
        return {words[at + 2]: at for at in positions}

    def type_at(self, at: int) -> int:
        return self.words[at + 1]

    def place(self, field: Field[Any], at: int) -> int:
        """The position of an operand's word."""
        return at + field.offsets[self.words[at] & 0xFFFF]

    def find(self, *opcodes: int) -> Sequence[int]:
        """The instructions with these opcodes, in order."""
        if len(opcodes) == 1:
            return self.by_opcode.get(opcodes[0], ())
        return _merged(self._lists(opcodes))

    def declarations(self, *opcodes: int) -> Sequence[int]:
        """Like `find`, before the first function."""
        return _merged([f[: bisect_left(f, self.code_start)] for f in self._lists(opcodes)])

    def code(self, *opcodes: int) -> Sequence[int]:
        """Like `find`, from the first function on."""
        return _merged([f[bisect_left(f, self.code_start) :] for f in self._lists(opcodes)])

    def _lists(self, opcodes: Iterable[int]) -> list[Sequence[int]]:
        return [self.by_opcode[opcode] for opcode in opcodes if opcode in self.by_opcode]

    def has(self, *opcodes: int) -> bool:
        return not self.by_opcode.keys().isdisjoint(opcodes)

    def instructions(self, start: int = HEADER_WORDS, end: int | None = None) -> Iterator[int]:
        while start < (len(self.words) if end is None else end):
            yield start
            start = self.end(start)

    @cached_property
    def capabilities(self) -> set[int]:
        return {self.words[at + 1] for at in self.find(op.Capability)}

    def opcode(self, at: int) -> int:
        return self.words[at] & 0xFFFF if at < len(self.words) else -1

    def end(self, at: int) -> int:
        return at + (self.words[at] >> 16)

    @cached_property
    def low_bytes(self) -> bytes:
        """The low byte of each word."""
        return self.data[::4]

    def holder(self, position: int) -> int:
        """The instruction that a word belongs to."""
        return self._is_start.rfind(1, 0, position + 1)

    def pieces(self, at: int) -> Iterator[int]:
        """An instruction, and those that continue its list of operands."""
        yield at
        while self.opcode(at := self.end(at)) in groups.CONTINUATIONS:
            yield at

    def tail(self, at: int, offset: int) -> "array[int]":
        """The operands from `offset` on, with those of any continuations."""
        first, *others = self.pieces(at)
        found = self.words[first + offset : self.end(first)]
        for piece in others:
            found += self.words[piece + 1 : self.end(piece)]
        return found

    def parts(self, at: int) -> "array[int]":
        """All that follows the result, as the members of a struct or of a constant do."""
        return self.tail(at, 1 + operands.result_offset(self.words[at] & 0xFFFF))

    def string(self, at: int, offset: int) -> str:
        raw, terminator, _ = self.data[4 * (at + offset) : 4 * self.end(at)].partition(b"\0")
        if not terminator:
            raise malformed("a string does not end in the instruction", at)
        return decode_name(raw)

    def after_string(self, at: int, offset: int) -> int:
        return at + offset + len(encode_name(self.string(at, offset))) // 4 + 1

    def is_debug(self, at: int) -> bool:
        return self.words[at] & 0xFFFF in groups.EXTENDED and self.words[at + 3] in self.debug_sets

    def is_remark(self, at: int) -> bool:
        """Whether it only describes the module, so that what it names is not thereby used."""
        if self.words[at] & 0xFFFF not in groups.EXTENDED:
            return False
        name = self.extended_sets.get(self.words[at + 3], "")
        return self.is_debug(at) or (at < self.code_start and name.startswith("NonSemantic."))

    def id_offsets(self, at: int) -> Sequence[int] | None:
        """Which operands are ids, other than the result and its type. None if that is unknown."""
        if self.words[at] & 0xFFFF == op.Switch:
            return operands.switch_id_offsets(self.words[at] >> 16, self._selector_bits(at))
        return operands.id_offsets(self.words, at, self.extended_sets)

    def _selector_bits(self, switch: int) -> int:
        selector, words = self.words[switch + 1], self.words
        at, pattern = self.declared.get(selector), selector.to_bytes(4, "little")
        # From the function's end, since blocks may be out of order.
        functions = self.find(op.FunctionEnd)
        end = 4 * functions[min(bisect_left(functions, switch), len(functions) - 1)]
        while at is None:
            found = self.data.rfind(pattern, 4 * self.code_start, end)
            if found < 0:
                raise malformed(f"%{selector} is used but not defined", switch)
            start, end = found // 4 - 2, found + 3
            is_result = not found % 4 and self._is_start[start]
            if is_result and operands.result_offset(self.opcode(start)) == 2:
                at = start
        return words[self.definition(words[at + 1]) + 2]

    @cached_property
    def declared(self) -> dict[int, int]:
        """Where each type, constant and variable is defined."""
        found: dict[int, int] = {}
        count = 0
        for opcode in self.by_opcode:
            if offset := operands.result_offset(opcode):
                positions = [a for a in self.declarations(opcode) if self.words[a] >> 16 > offset]
                found.update({self.words[at + offset]: at for at in positions})
                count += len(positions)
        if len(found) != count:
            raise malformed("an id is defined twice")
        if found and not 0 < min(found) <= max(found) < self.bound:
            raise malformed("an id is outside the bound in the header")
        return found

    def definition(self, result: int) -> int:
        try:
            return self.declared[result]
        except KeyError:
            raise malformed(f"%{result} is used but not defined") from None

    @cached_property
    def names(self) -> dict[int, int]:
        """The OpName of each id that has one."""
        return {self.words[at + 1]: at for at in self.find(op.Name)}

    def decorated(self, decoration: int) -> dict[int, int]:
        """By target, the instruction that gives it this decoration, directly or through a group."""
        if decoration not in self._decorations:
            self._decorations[decoration] = self._targets(self._by_decoration.get(decoration, ()))
        return self._decorations[decoration]

    def _targets(self, decorations: Iterable[int]) -> dict[int, int]:
        found = {self.words[at + 1]: at for at in decorations}
        for each in self.each(op.GroupDecorate):
            if each.decoration_group in found:
                found.update(dict.fromkeys(each.targets, found[each.decoration_group]))
        return found

    @cached_property
    def _by_decoration(self) -> dict[int, list[int]]:
        words, found = self.words, defaultdict(list)
        for opcode in (op.Decorate, op.DecorateId):
            # Most are about arithmetic, and are never asked for.
            for at in [at for at in self.find(opcode) if words[at + 2] in _NAMED]:
                found[words[at + 2]].append(at)
        return found

    @cached_property
    def built_ins(self) -> dict[int, int]:
        """By variable, the `BuiltIn` that it is."""
        marks = self.decorated(Decoration.BUILT_IN)
        return {variable: self.view(at).parameter for variable, at in marks.items()}

    @cached_property
    def by_value(self) -> dict[int, int]:
        """The parameters that stand for a copy of what they point at, each with its decoration."""
        marks = self.views(self._by_decoration.get(Decoration.ATTRIBUTE, ()))
        return self._targets([mark.at for mark in marks if mark.parameter == BY_VALUE])

    def linkage(self, target: int) -> int | None:
        """Whether it is exported or imported, as a `Linkage`."""
        at = self.decorated(Decoration.LINKAGE).get(target)
        return None if at is None else self.words[self.end(at) - 1]

    @cached_property
    def imports(self) -> dict[int, str]:
        """The functions and variables that a link has to supply, with their names."""
        linked = self.decorated(Decoration.LINKAGE).keys() - self.decorated(Decoration.BUILT_IN)
        named = {t: self.symbol(t) for t in sorted(linked) if self.linkage(t) == Linkage.IMPORT}
        return {target: name for target, name in named.items() if not name.startswith(BUILT_IN)}

    @property
    def calls_printf(self) -> bool:
        return self.calls(std.printf)

    def calls(self, *standard: int) -> bool:
        """Whether it may hold one of these instructions of OpenCL.std."""
        return not self._extended.isdisjoint(standard)

    @cached_property
    def _extended(self) -> set[int]:
        return set(self.column(Operands.instruction, self.code(op.ExtInst)))

    @property
    def calls_entry_point(self) -> bool:
        entries = {entry.function for entry in self.each(op.EntryPoint)}
        return not entries.isdisjoint([self.words[at + 3] for at in self.find(op.FunctionCall)])

    def symbol(self, target: int) -> str:
        """The name that a linker or else a person would know it by. May be empty."""
        at = self.decorated(Decoration.LINKAGE).get(target)
        if at and (name := self.string(at, 3)):
            return name
        return self.string(self.names[target], 2) if target in self.names else ""

    def mentions(self, ids: Collection[int], start: int, end: int) -> list[Mention]:
        """Each operand in a range of words that names one of `ids`."""
        found = []
        words, holder = self.words, self._is_start.rfind
        by_head: dict[int, Sequence[int] | None] = {}
        candidate = self._candidates(ids, start, end).find
        offset = -1
        while (offset := candidate(1, offset + 1)) >= 0:
            position = start + offset
            if words[position] in ids and (at := holder(1, 0, position + 1)) != position:
                if (head := words[at]) not in by_head:
                    by_head[head] = operands.fixed_id_offsets(head)
                offsets = by_head[head] or self.id_offsets(at)
                if offsets is None or position - at in offsets:
                    found.append((at, position, offsets is not None))
        return found

    def occurs_in_code(self, ids: Collection[int]) -> bool:
        """Whether any word of any function, id or not, equals one of `ids`."""
        candidate = self._candidates(ids, self.code_start, len(self.words)).find
        offset = candidate(1)
        while offset >= 0 and self.words[self.code_start + offset] not in ids:
            offset = candidate(1, offset + 1)
        return offset >= 0

    def _candidates(self, ids: Collection[int], start: int, end: int) -> bytes:
        """A 1 for each word that may be one of `ids`, found without a Python step for every word.

        Ids fall into eight classes. Each byte of a word is translated to the classes that have an
        id with that byte in that place, and a candidate is a word whose bytes share a class.
        """
        if not ids or start >= end:
            return b""
        shared = -1
        for place in range(3):
            classes = bytearray(256)
            for value in ids:
                classes[value >> 8 * place & 255] |= 1 << (value >> 8 & 7)
            plane = self.data[4 * start + place : 4 * end : 4]
            shared &= int.from_bytes(plane.translate(classes), "little")
        return shared.to_bytes(end - start, "little").translate(_NONZERO)
