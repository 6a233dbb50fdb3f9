"""Laying out the pack, and the records that `--snap` adds."""

from collections.abc import Iterable, Mapping, Sequence

from globargs.model.facts import Global, Parameter, Slot, SnapshotField, align_up
from globargs.model.manifest import Pack

_RAN_FLAG_SIZE = 8


def extend(
    pack: Pack, members: Iterable[Global], pointer_size: int
) -> tuple[Pack, Mapping[str, Slot]]:
    """Appends to a pack. Earlier members keep their offsets, which lowered code may hold."""

    def shape(member: Global) -> tuple[int, int]:
        # Empty globals get a byte each, so that their addresses differ.
        return (max(member.size, 1), member.align) if member.movable else (pointer_size,) * 2

    def order(member: Global) -> tuple[bool, int, int, str]:
        size, align = shape(member)
        return member.movable, -align, size, member.name

    _, end, pack_align = pack
    slots = {}
    for member in sorted(members, key=order):
        size, align = shape(member)
        offset = align_up(end, align)
        slots[member.name] = Slot(pack.name, offset, indirect=not member.movable)
        end, pack_align = offset + size, max(pack_align, align)
    return Pack(pack.name, end, pack_align), slots


def argument_bytes(parameters: Sequence[Parameter], pointers: int, pointer_size: int) -> int:
    """The size of a kernel's arguments, with that many implicit pointers after `parameters`."""
    end = 0
    for parameter in parameters:
        end = align_up(end, parameter.align) + parameter.size
    return align_up(end, pointer_size) + pointers * pointer_size if pointers else end


def snapshot_record(
    name: str, parameters: Sequence[Parameter], implicit: Sequence[str], pointer_size: int
) -> tuple[Global, tuple[SnapshotField, ...]]:
    """A global with room for each argument that has a value to show."""
    pointer = Parameter("pointer", pointer_size, pointer_size)
    labelled: list[tuple[int | str, Parameter]] = [*enumerate(parameters)]
    labelled += [(argument, pointer) for argument in implicit if argument != name]
    fields = []
    end = align = _RAN_FLAG_SIZE
    for label, parameter in labelled:
        if parameter.kind != "opaque":
            offset = align_up(end, parameter.align)
            fields.append(SnapshotField(label, parameter.kind, offset, parameter.size))
            end, align = offset + parameter.size, max(align, parameter.align)
    return Global(name, end, align), tuple(fields)
