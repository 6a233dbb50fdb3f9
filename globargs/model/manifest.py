"""The manifest: what a runtime must allocate, and with what values. See docs/format.md."""

import binascii
import json
import struct
import zlib
from collections.abc import Mapping
from functools import lru_cache
from typing import Any, NamedTuple, TypeVar

from globargs.model.facts import Global, Image, Relocation, Slot, Snapshot, SnapshotField
from globargs.model.image import ImageBuilder
from globargs.model.tables import IN_NAME, MANIFEST_PREFIX, MAX_ELEMENTS
from globargs.support.errors import Error

VERSION = 2
"""Written only for a module that a reader of version 1 would get wrong."""
_MAGIC = b"GLOBARGS"
_HEADER = struct.Struct("<8sIII")  # magic, version, length of the JSON, CRC-32 of what follows
_T = TypeVar("_T")


class Pack(NamedTuple):
    """Storage that several globals share."""

    name: str
    size: int
    align: int


class Block(NamedTuple):
    """One piece of storage that an argument table can name: a global, or the pack."""

    name: str
    size: int
    align: int
    image: Image
    """Its relocations name blocks, not the globals inside them."""


class Manifest(NamedTuple):
    pointer_size: int
    globals: Mapping[str, Global]
    slots: Mapping[str, Slot]
    """By global."""
    pack: Pack | None
    stable_addresses: bool
    """Addresses may be held in memory: storage must not move, and all of it must be resident."""
    snapshots: Mapping[str, Snapshot]
    """By kernel."""
    has_constructor: bool = False
    """`tables.CONSTRUCTOR` must run once the globals have their initial bytes."""
    constants: frozenset[str] = frozenset()
    """Globals that no kernel may write. The host may."""

    def home(self, name: str) -> tuple[str, int]:
        """The block that holds a global's bytes, and their offset in it."""
        slot = self.slots[name]
        return (name, 0) if slot.indirect else (slot.argument, slot.offset)

    def blocks(self) -> list[Block]:
        """What to allocate, ordered by name."""
        shapes = {self.pack.name: self.pack[1:]} if self.pack else {}
        shapes |= {g.name: (g.size, g.align) for g in self.globals.values() if self._alone(g.name)}
        builders = {name: ImageBuilder() for name in shapes}
        for name, variable in self.globals.items():
            block, start = self.home(name)
            builders[block].include(start, variable.image._replace(relocations=()))
            for offset, target, addend in variable.image.relocations:
                target_block, target_start = self.home(target)
                builders[block].relocate(start + offset, target_block, target_start + addend)
            if (slot := self.slots[name]).indirect:
                builders[slot.argument].relocate(slot.offset, name, 0)
        return [Block(name, *shapes[name], builders[name].finish()) for name in sorted(shapes)]

    def _alone(self, name: str) -> bool:
        return self.home(name)[0] == name


def encode(manifest: Manifest) -> dict[str, bytes]:
    """The tables that carry a manifest."""
    variables = [manifest.globals[name] for name in sorted(manifest.globals)]
    document: dict[str, object] = {
        "pointer_size": manifest.pointer_size,
        "stable_addresses": manifest.stable_addresses,
        "pack": manifest.pack._asdict() if manifest.pack else None,
        "globals": [_describe(variable, manifest.slots[variable.name]) for variable in variables],
        "snapshots": {name: s._asdict() for name, s in sorted(manifest.snapshots.items())},
    }
    if manifest.has_constructor:
        document["constructor"] = True
    if manifest.constants:
        document["constants"] = sorted(manifest.constants)
    is_new = manifest.has_constructor or any(variable.image.nulls for variable in variables)
    text = json.dumps(document, separators=(",", ":")).encode("ascii")
    body = b"".join([text, *(data for variable in variables for _, data in variable.image.runs)])
    whole = _HEADER.pack(_MAGIC, 2 if is_new else 1, len(text), zlib.crc32(body)) + body
    return {
        f"{MANIFEST_PREFIX}{index}": whole[start : start + MAX_ELEMENTS]
        for index, start in enumerate(range(0, len(whole), MAX_ELEMENTS))
    }


def in_names(tables: Mapping[str, bytes]) -> dict[str, bytes]:
    """The same manifest as tables that hold all but its header in their names."""
    whole = _joined(tables)
    magic, _, *rest = _HEADER.unpack_from(whole)
    starts = range(_HEADER.size, len(whole), MAX_ELEMENTS)
    texts = (binascii.b2a_base64(whole[at : at + MAX_ELEMENTS], newline=False) for at in starts)
    names = (f"{MANIFEST_PREFIX}{n}{IN_NAME}{text.decode()}" for n, text in enumerate(texts, 1))
    return {f"{MANIFEST_PREFIX}0": _HEADER.pack(magic, 2, *rest), **dict.fromkeys(names, b"\0")}


def _describe(variable: Global, slot: Slot) -> dict[str, object]:
    entry: dict[str, object] = {"name": variable.name, "size": variable.size}
    entry["align"] = variable.align
    if variable.image.runs:
        entry["runs"] = [(offset, len(data)) for offset, data in variable.image.runs]
    if variable.image.relocations:
        entry["relocations"] = variable.image.relocations
    if variable.image.nulls:
        entry["nulls"] = variable.image.nulls
    if slot.argument != variable.name:
        entry["address_offset" if slot.indirect else "offset"] = slot.offset
    if not variable.movable:
        entry["movable"] = False
    return entry


def decode(tables: Mapping[str, bytes]) -> Manifest | None:
    """The manifest among a module's tables, checked so that a runtime can trust every range."""
    has_one = any(name.startswith(MANIFEST_PREFIX) for name in tables)
    return _decode(_joined(tables)) if has_one else None


def _joined(tables: Mapping[str, bytes]) -> bytes:
    count = sum(name.startswith(MANIFEST_PREFIX) for name in tables)
    return b"".join(tables.get(f"{MANIFEST_PREFIX}{i}", b"") for i in range(count))


@lru_cache(maxsize=1)  # The scanner and then the planner ask for the same one.
def _decode(whole: bytes) -> Manifest:
    try:
        magic, version, text_size, checksum = _HEADER.unpack_from(whole)
        _require(magic == _MAGIC)
        if version > VERSION:
            raise Error(
                f"its manifest has version {version}, and this globargs reads up to {VERSION}",
                "upgrade globargs",
            )
        body = whole[_HEADER.size :]
        _require(version > 0 and zlib.crc32(body) == checksum)
        manifest = _from_document(json.loads(body[:text_size]), body[text_size:])
        _check_ranges(manifest)
    except (AttributeError, LookupError, RecursionError, TypeError, ValueError, struct.error):
        raise Error(
            f"its manifest ({MANIFEST_PREFIX}*) is damaged or incomplete",
            "lower the original module again",
        ) from None
    return manifest


def taken_names(tables: Mapping[str, bytes]) -> set[str]:
    """The names that an earlier lowering used, which a scanner must not make up again."""
    earlier = decode(tables)
    return (
        {*earlier.slots, *(slot.argument for slot in earlier.slots.values())} if earlier else set()
    )


def _from_document(document: Any, data: bytes) -> Manifest:
    pack = None
    if (entry := document["pack"]) is not None:
        pack = Pack(_typed(entry["name"], str), _count(entry["size"]), _count(entry["align"]))
    variables: dict[str, Global] = {}
    slots = {}
    position = 0
    for entry in document["globals"]:
        name = _typed(entry["name"], str)
        _require(name not in variables)
        runs = []
        for offset, length in entry.get("runs", ()):
            runs.append((_count(offset), data[position : position + _count(length)]))
            position += length
        relocations = tuple(
            Relocation(_count(offset), _typed(target, str), _typed(addend, int))
            for offset, target, addend in entry.get("relocations", ())
        )
        variables[name] = Global(
            name,
            _count(entry["size"]),
            _count(entry["align"]),
            Image(tuple(runs), relocations, tuple(map(_count, entry.get("nulls", ())))),
            frozenset(relocation.target for relocation in relocations),
            movable=_typed(entry.get("movable", True), bool),
        )
        slots[name] = Slot(name)
        for key in ("offset", "address_offset"):
            if key in entry:
                slots[name] = Slot(_typed(pack, Pack).name, _count(entry[key]), key != "offset")
    _require(position == len(data))
    snapshots = {
        kernel: Snapshot(entry["record"], tuple(SnapshotField(*f) for f in entry["fields"]))
        for kernel, entry in document["snapshots"].items()
    }
    stable = _typed(document["stable_addresses"], bool)
    constructs = _typed(document.get("constructor", False), bool)
    size = _count(document["pointer_size"])
    constants = frozenset(document.get("constants", ()))
    return Manifest(size, variables, slots, pack, stable, snapshots, constructs, constants)


def _check_ranges(manifest: Manifest) -> None:
    pack, pointer_size = manifest.pack, manifest.pointer_size
    _require(pointer_size in (4, 8))
    _require(pack is None or (pack.align.bit_count() == 1 and pack.name not in manifest.globals))
    for variable in manifest.globals.values():
        _require(variable.align.bit_count() == 1)
        end = 0
        for offset, data in variable.image.runs:
            _require(end <= offset <= variable.size - len(data))
            end = offset + len(data)
        _require(all(offset + pointer_size <= variable.size for offset in variable.image.nulls))
        for offset, target, _ in variable.image.relocations:
            _require(offset + pointer_size <= variable.size and target in manifest.globals)
    end = 0
    for offset, size in sorted(
        (slot.offset, pointer_size if slot.indirect else manifest.globals[name].size)
        for name, slot in manifest.slots.items()
        if slot.argument != name
    ):
        _require(end <= offset <= _typed(pack, Pack).size - size)
        end = offset + size
    for record, fields in manifest.snapshots.values():
        size = manifest.globals[record].size
        _require(all(_count(field.offset) + _count(field.size) <= size for field in fields))


def _require(condition: bool) -> None:
    if not condition:
        raise ValueError


def _typed(value: object, kind: type[_T]) -> _T:
    if not isinstance(value, kind):
        raise TypeError
    return value


def _count(value: object) -> int:
    number = _typed(value, int)
    _require(0 <= number < 1 << 63)
    return number
