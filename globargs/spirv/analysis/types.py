"""Types, and how OpenCL lays them out in memory."""

from collections.abc import Callable, Container, Sequence
from functools import cached_property
from typing import NamedTuple

from globargs.model import reasons
from globargs.model.facts import Reason, align_up
from globargs.spirv.binary import groups, op
from globargs.spirv.binary.enums import Decoration
from globargs.spirv.binary.index import Index, malformed
from globargs.spirv.binary.named import Operands
from globargs.spirv.binary.outline import pointer_size
from globargs.support.errors import Error

MAX_SIZE = 1 << 48
# Compilers make a bool variable out of a flag that has only two values. Mesa loads and stores it
# as 32 bits and PoCL as 8, so it is given room for either.
_BOOL_SIZE = 4


class Unsupported(Exception):
    """A type or a constant has no value that globargs can vouch for."""

    def __init__(self, why: str | Reason) -> None:
        self.reason = why if isinstance(why, Reason) else reasons.not_understood(why)


class Layout(NamedTuple):
    size: int
    align: int
    members: Sequence[int] = ()
    """The types of a struct's members, or the one element type of an array or vector."""
    offsets: Sequence[int] | None = None
    """Of a struct's members."""
    length: int = 0


class Types:
    def __init__(self, index: Index, integer: Callable[[int], int]) -> None:
        """`integer` evaluates an array's length."""
        self._index = index
        self._integer = integer
        self._layouts: dict[int, Layout | Reason] = {}
        self.pointer_size = pointer_size(index)
        self.pointers = {
            each.id: (each.storage_class, each.pointee if each.opcode == op.TypePointer else 0)
            for each in index.each(*groups.POINTER_TYPES)
        }
        """The storage class and the pointee of each pointer type. An untyped one's pointee is 0."""

    def opcode(self, type_id: int) -> int:
        return self._index.opcode(self._index.definition(type_id))

    def pointee(self, type_id: int) -> int:
        return self.pointers.get(type_id, (0, 0))[1]

    def held(self, variable: Operands) -> int:
        """The type of what a variable holds. 0 if it states none."""
        stated = variable.opcode == op.UntypedVariableKHR and variable.data_type
        return stated or self.pointee(variable.type)

    def bits(self, type_id: int) -> int:
        """The width of a scalar, or 0 for any other type."""
        opcode = self.opcode(type_id)
        if opcode in (op.TypeInt, op.TypeFloat):
            if (width := self._index.read(Operands.width, self._index.declared[type_id])) > 64:
                raise Unsupported(f"a {width}-bit number")
            return width
        return 8 * self.pointer_size if type_id in self.pointers else int(opcode == op.TypeBool)

    def is_byte(self, type_id: int) -> bool:
        return bool(type_id) and self.opcode(type_id) == op.TypeInt and self.bits(type_id) == 8

    def members(self, at: int) -> Sequence[int]:
        """The types that a type holds by value."""
        opcode = self._index.opcode(at)
        if opcode == op.TypeStruct:
            return self._index.parts(at)
        has_elements = opcode in (op.TypeArray, op.TypeVector)
        return (self._index.read(Operands.element_type, at),) if has_elements else ()

    def holding(self, spaces: Container[int]) -> set[int]:
        """The types that are or hold a pointer into one of these storage classes."""
        found = {type_id for type_id, (space, _) in self.pointers.items() if space in spaces}
        for at in self._index.find(op.TypeStruct, op.TypeArray, op.TypeVector):
            if not found.isdisjoint(self.members(at)):
                found.add(self._index.view(at).id)
        return found

    def layout(self, type_id: int) -> Layout:
        if type_id not in self._layouts:
            try:
                self._lay_out_with_members(type_id)
            except RecursionError:
                cause = "has array lengths that depend on each other too deeply"
                raise Error(cause, "rebuild it") from None
        found = self._layouts[type_id]
        if isinstance(found, Reason):
            raise Unsupported(found)
        return found

    def member(self, type_id: int, position: int) -> tuple[int, int]:
        """The type and the offset of a member or an element."""
        layout = self.layout(type_id)
        if layout.offsets is None and layout.members:
            return layout.members[0], position * self.layout(layout.members[0]).size
        if layout.offsets is None or not 0 <= position < len(layout.offsets):
            raise Unsupported("an index that does not fit its type")
        return layout.members[position], layout.offsets[position]

    def _lay_out_with_members(self, root: int) -> None:
        pending = [root]
        opened = set()
        while pending:
            type_id = pending[-1]
            at = self._index.definition(type_id)
            if type_id in self._layouts:
                pending.pop()
            elif missing := set(self.members(at)).difference(self._layouts):
                if type_id in opened:
                    raise malformed("a type contains itself", at)
                opened.add(type_id)
                pending += missing
            else:
                try:
                    self._layouts[type_id] = self._lay_out(type_id, at)
                except Unsupported as problem:
                    self._layouts[type_id] = problem.reason

    def _lay_out(self, type_id: int, at: int) -> Layout:
        opcode = self._index.opcode(at)
        if opcode == op.TypeBool:
            return Layout(_BOOL_SIZE, _BOOL_SIZE)
        if bits := self.bits(type_id):
            if bits not in (8, 16, 32, 64):
                raise Unsupported(f"a {bits}-bit number")
            return Layout(bits // 8, bits // 8)
        if opcode not in (op.TypeStruct, op.TypeArray, op.TypeVector):
            raise Unsupported("a type with no size in memory")
        members = self.members(at)
        if any(self.opcode(member) == op.TypeBool for member in set(members)):
            raise Unsupported("an aggregate of one-bit values")
        if self._has_explicit_layout(type_id):
            raise Unsupported("a type with explicit offsets")
        if opcode == op.TypeStruct:
            layout = self._lay_out_struct(type_id, members)
        elif opcode == op.TypeArray:
            element, length = self.layout(members[0]), self._integer(self._index.view(at).length)
            layout = Layout(element.size * length, element.align, members, None, length)
        else:
            length = self._index.view(at).component_count
            size = self.layout(members[0]).size << (length - 1).bit_length()
            layout = Layout(size, max(size, 1), members, None, length)
        if layout.size > MAX_SIZE:
            raise Unsupported("a type larger than any device's memory")
        return layout

    def _lay_out_struct(self, type_id: int, members: Sequence[int]) -> Layout:
        packed = type_id in self._index.decorated(Decoration.PACKED)
        offsets = []
        size, align = 0, 1
        for member in map(self.layout, members):
            if not packed:
                size, align = align_up(size, member.align), max(align, member.align)
            offsets.append(size)
            size += member.size
        return Layout(align_up(size, align), align, members, offsets, len(members))

    def _has_explicit_layout(self, type_id: int) -> bool:
        return type_id in self._index.decorated(Decoration.ARRAY_STRIDE) or type_id in self._placed

    @cached_property
    def _placed(self) -> set[int]:
        marks = self._index.each(op.MemberDecorate)
        return {mark.structure_type for mark in marks if mark.decoration == Decoration.OFFSET}
