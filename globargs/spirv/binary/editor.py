"""Patching a module. Positions are always those of the original, until `finish` splices."""

import struct
from array import array
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import chain
from operator import itemgetter

from globargs.model.tables import encode_name
from globargs.spirv.binary import groups, op
from globargs.spirv.binary.enums import Capability, Decoration, Linkage, Space
from globargs.spirv.binary.fields import Field
from globargs.spirv.binary.index import HEADER_WORDS, Index, to_bytes
from globargs.spirv.binary.operands import result_offset
from globargs.support.errors import Error

_MAX_WORDS = 0xFFFF
_INTEGER_CAPABILITIES = {8: Capability.INT8, 16: Capability.INT16, 64: Capability.INT64}
_SHARED_TYPES = (
    *(op.TypeVoid, op.TypeBool, op.TypeInt, op.TypeFloat, op.TypeVector, op.TypeFunction),
    *groups.POINTER_TYPES,
)
# The sections before the declarations, in order. An addition goes at the end of its own.
_SECTIONS = (
    *((opcode,) for opcode in groups.HEADINGS),
    groups.MODES,
    groups.SOURCES,
    groups.NAMES,
    (op.ModuleProcessed,),
    groups.ANNOTATIONS,
)
# What happens at one position, in order: the instruction before it grows, others are put in, and
# the one that starts there goes.
_GROW, _INSERT_FIRST, _INSERT, _REMOVE = range(4)


def instruction(opcode: int, *operands: int) -> list[int]:
    return [_head(opcode, len(operands) + 1), *operands]


def string(text: str) -> Sequence[int]:
    data = encode_name(text) + b"\0"
    count = (len(data) + 3) // 4
    return struct.unpack(f"<{count}I", data.ljust(4 * count, b"\0"))


def _head(opcode: int, length: int) -> int:
    if length > _MAX_WORDS:
        raise Error(
            f"would need an instruction of {length} words, and SPIR-V allows {_MAX_WORDS}",
            "split the module, or shorten its longest name",
        )
    return length << 16 | opcode


class Editor:
    def __init__(self, index: Index) -> None:
        self.index = index
        self.words = index.words[:]
        """May be changed in place."""
        self.forgotten: set[int] = set()
        """The ids whose names and decorations must go."""
        self.removed: set[int] = set()
        """The instructions that go."""
        self.declared: dict[int, list[int]] = {}
        """The new types, constants and variables, by id."""
        self._splices: list[tuple[int, int, list[int]]] = []
        self._functions: list[int] = []
        self._replacements: dict[int, list[int]] = {}
        self._additions: dict[int, list[int]] = {}
        self._numbers: dict[int, dict[int, int]] = {}
        self._shared: dict[tuple[int, ...], int] = {}
        for at in index.declarations(*_SHARED_TYPES):
            key = (index.opcode(at), *index.words[at + 2 : index.end(at)])
            self._shared.setdefault(key, index.words[at + 1])
        self._capabilities = set(index.capabilities)
        self._bound = index.bound

    def new_id(self) -> int:
        self._bound += 1
        return self._bound - 1

    def new_ids(self, count: int) -> range:
        self._bound += count
        return range(self._bound - count, self._bound)

    def insert(self, position: int, words: list[int], *, first: bool = False) -> None:
        """Puts instructions before the one at `position`: after any others put there, or first."""
        self._splices.append(
            (4 * position + (_INSERT_FIRST if first else _INSERT), position, words)
        )

    def remove(self, at: int) -> None:
        self.removed.add(at)
        self._splices.append((4 * at + _REMOVE, at + (self.index.words[at] >> 16), []))

    def delete(self, at: int) -> None:
        """Removes an instruction, with the names and decorations of its result."""
        self.remove(at)
        if offset := result_offset(self.index.opcode(at)):
            self.forgotten.add(self.index.words[at + offset])

    def remove_many(self, instructions: Iterable[int]) -> None:
        """For instructions in order, that no other edit needs to know about."""
        words, start, end = self.index.words, 0, 0
        for at in instructions:
            if at != end:
                self._splices.append((4 * start + _REMOVE, end, []))
                start = at
            end = at + (words[at] >> 16)
        self._splices.append((4 * start + _REMOVE, end, []))

    def replace(self, at: int, words: list[int]) -> None:
        """A second replacement takes the place of the first."""
        if at not in self._replacements:
            self.insert(at, self._replacements.setdefault(at, []))
            self.remove(at)
        self._replacements[at][:] = words

    def replace_range(self, start: int, end: int, words: list[int]) -> None:
        """For whole functions, inside which there must be no other edit."""
        self.insert(start, words)
        self._splices.append((4 * start + _REMOVE, end, []))

    def put(self, at: int, field: Field[int], value: int) -> None:
        """Changes one operand."""
        self.words[self.index.place(field, at)] = value

    def resize(self, at: int, dropped: int, added: list[int]) -> None:
        """Changes an instruction's last operands. Allowed once for each instruction."""
        head = self.words[at]
        end = at + (head >> 16)
        self.words[at] = _head(head & 0xFFFF, (head >> 16) - dropped + len(added))
        self._splices.append((4 * (end - dropped) + _GROW, end, added))

    def add(self, opcode: int, *operands: int) -> None:
        """Adds an instruction that comes before the declarations, in its proper section."""
        if opcode not in groups.PREAMBLE:
            raise ValueError(f"opcode {opcode} has no section of its own")
        self._additions.setdefault(opcode, []).extend(instruction(opcode, *operands))

    def add_function(self, words: Sequence[int]) -> None:
        self._functions += words

    def require(self, capability: int) -> None:
        if capability not in self._capabilities:
            self._capabilities.add(capability)
            self.add(op.Capability, capability)

    def type(self, opcode: int, *operands: int) -> int:
        key = (opcode, *operands)
        if key not in self._shared:
            self._shared[key] = self.new_id()
            self.declared[self._shared[key]] = instruction(opcode, self._shared[key], *operands)
        return self._shared[key]

    def integer_type(self, bits: int) -> int:
        if bits in _INTEGER_CAPABILITIES:
            self.require(_INTEGER_CAPABILITIES[bits])
        return self.type(op.TypeInt, bits, 0)

    def pointer_type(self, space: int, pointee: int) -> int:
        """An untyped pointer if `pointee` is 0."""
        if not pointee:
            return self.type(op.TypeUntypedPointerKHR, space)
        return self.type(op.TypePointer, space, pointee)

    @cached_property
    def byte_pointer(self) -> int:
        """The type of an added parameter."""
        return self.pointer_type(Space.GLOBAL, self.integer_type(8))

    def declare(self, opcode: int, type_id: int, *operands: int) -> int:
        result = self.new_id()
        self.declared[result] = instruction(opcode, type_id, result, *operands)
        return result

    def integer(self, bits: int, value: int) -> int:
        ids = self._numbers.setdefault(bits, {})
        if value not in ids:
            number = value & (1 << bits) - 1
            literal = (number & 0xFFFFFFFF, number >> 32) if bits > 32 else (number,)
            ids[value] = self.declare(op.Constant, self.integer_type(bits), *literal)
        return ids[value]

    def constant_variable(self, bits: int, values: Sequence[int] | int) -> int:
        """A new constant-space variable that holds an integer, or an array of them."""
        type_id = self.integer_type(bits)
        if isinstance(values, int):
            initializer = self.integer(bits, values)
        else:
            type_id = self.type(op.TypeArray, type_id, self.integer(32, len(values)))
            ids = self._numbers.setdefault(bits, {})
            for value in sorted(set(values) - ids.keys()):
                self.integer(bits, value)
            initializer = self.declare(op.ConstantComposite, type_id, *map(ids.__getitem__, values))
        pointer = self.pointer_type(Space.CONSTANT, type_id)
        variable = self.declare(op.Variable, pointer, Space.CONSTANT, initializer)
        self.add(op.Decorate, variable, Decoration.CONSTANT)
        self.add(op.Decorate, variable, Decoration.ALIGNMENT, bits // 8)
        return variable

    def export(self, result: int, name: str) -> None:
        self.require(Capability.LINKAGE)
        self.add(op.Decorate, result, Decoration.LINKAGE, *string(name), Linkage.EXPORT)

    def finish(self) -> bytes:
        self._forget()
        self._place_additions()
        self.words[3] = self._bound
        self._splices.sort(key=itemgetter(0))
        words, result, copied = self.words, array("I"), 0
        for key, end, added in self._splices:
            result += words[copied : key // 4]
            if added:
                result.fromlist(added)
            if end > copied:
                copied = end
        result += words[copied:]
        return to_bytes(result, self.index.big_endian)

    def _forget(self) -> None:
        index, words, forgotten = self.index, self.words, self.forgotten
        if not forgotten:
            return
        for opcode in (op.Name, *groups.DECORATIONS):
            for at in [at for at in index.find(opcode) if words[at + 1] in forgotten]:
                self.remove(at)
        for each in index.each(op.GroupDecorate):
            if not forgotten.isdisjoint(each.targets):
                left = [target for target in each.targets if target not in forgotten]
                kept = instruction(op.GroupDecorate, each.decoration_group, *left)
                self.replace(each.at, kept if left else [])

    def _place_additions(self) -> None:
        earlier: list[int] = []
        for section in _SECTIONS:
            earlier += section
            for opcode in filter(self._additions.__contains__, section):
                self.insert(self._end_of(earlier), self._additions[opcode], first=True)
        self.insert(self.index.code_start, list(chain(*self.declared.values())), first=True)
        self.insert(len(self.words), self._functions)

    def _end_of(self, opcodes: Iterable[int]) -> int:
        last = [at for opcode in opcodes for at in self.index.declarations(opcode)[-1:]]
        return self.index.end(max(last)) if last else HEADER_WORDS


class Code:
    """A run of new instructions inside a function."""

    def __init__(self, editor: Editor) -> None:
        self.editor = editor
        self.words: list[int] = []

    def do(self, opcode: int, *operands: int) -> None:
        self.words += instruction(opcode, *operands)

    def value(self, opcode: int, type_id: int, *operands: int) -> int:
        result = self.editor.new_id()
        self.words += (_head(opcode, len(operands) + 3), type_id, result, *operands)
        return result
