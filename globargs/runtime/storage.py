"""The converted globals of one program on one device: where they lie, and how they start."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy
import pyopencl as cl

from globargs import names
from globargs.errors import Error
from globargs.manifest import Block, Manifest
from globargs.model import align_up
from globargs.runtime import memory
from globargs.runtime.device import ADDRESS_EXTENSION, MemoryKind
from globargs.runtime.memory import Allocation, Bytes
from globargs.runtime.ordering import Command

# A counter that shared a cache line with a table would slow down every reader of the table.
_CACHE_LINE = 128
# Copying this many zeros takes less time than one more command.
_BRIDGED_GAP = 1 << 16

_NEEDS_ADDRESSES = f"use a device and a `memory=` with SVM or {ADDRESS_EXTENSION}"


class Arena(NamedTuple):
    """Blocks that share an allocation, each with its offset from an aligned start."""

    blocks: list[tuple[Block, int]]
    size: int
    align: int


class Storage:
    def __init__(
        self, context: cl.Context, device: cl.Device, kind: MemoryKind, manifest: Manifest
    ) -> None:
        self.kind = kind
        self._manifest = manifest
        self._places: dict[str, tuple[Allocation, int, int]] = {}
        self._arenas: list[tuple[Allocation, int, Arena]] = []
        blocks = manifest.blocks()
        granule = _CACHE_LINE
        if kind == "buffer":
            granule = max(granule, device.mem_base_addr_align // 8)
            _check_movable(manifest, blocks, device.mem_base_addr_align // 8)
        for arena in lay_out(blocks, granule, device.max_mem_alloc_size):
            allocation = memory.allocate(context, device, kind, arena.size + arena.align)
            start = -(allocation.address(0) or 0) % arena.align
            self._arenas.append((allocation, start, arena))
            for block, offset in arena.blocks:
                self._places[block.name] = allocation, start + offset, max(block.size, 1)

    def locate(self, name: str) -> tuple[Allocation, int]:
        """Where the bytes of a global, or of the pack, are."""
        block, offset = (name, 0) if name in self._places else self._manifest.home(name)
        allocation, start, _ = self._places[block]
        return allocation, start + offset

    def address(self, name: str) -> int | None:
        allocation, offset = self.locate(name)
        return allocation.address(offset)

    def bind(self, kernel: cl.Kernel, index: int, block: str) -> None:
        allocation, offset, size = self._places[block]
        allocation.bind(kernel, index, offset, size)

    def base_addresses(self) -> list[int]:
        return [address for allocation, _, _ in self._arenas if (address := allocation.address(0))]

    def initialisation(self) -> Iterator[Command]:
        """One fill for each arena, and a copy for each cluster of initial bytes."""
        for allocation, start, arena in self._arenas:
            yield partial(allocation.zero, offset=start, size=arena.size)
            pieces = [
                piece for block, offset in arena.blocks for piece in self._pieces(block, offset)
            ]
            for offset, host in _clusters(pieces):
                yield partial(allocation.write, offset=start + offset, host=host)

    def _pieces(self, block: Block, start: int) -> Iterator[tuple[int, bytes]]:
        for offset, data in block.image.runs:
            yield start + offset, data
        for offset, target, addend in block.image.relocations:
            address = self.address(target)
            assert address is not None
            yield start + offset, pointer_bytes(address + addend, self._manifest.pointer_size)


def pointer_bytes(address: int, size: int) -> bytes:
    return (address % (1 << 8 * size)).to_bytes(size, "little")


def lay_out(blocks: Sequence[Block], granule: int, limit: int) -> list[Arena]:
    """As few arenas as fit in `limit` bytes each, counting the slack that aligns them."""

    def order(block: Block) -> tuple[bool, int]:
        # Blocks with initial bytes lie together, so that one copy serves many.
        return not (block.image.runs or block.image.relocations), block.size

    arenas = []
    members: list[tuple[Block, int]] = []
    end, arena_align = 0, granule
    for block in sorted(blocks, key=order):
        # An empty block still takes room, so that its address is its own.
        size, align = align_up(block.size or 1, granule), max(block.align, granule)
        if size + align > limit:
            raise Error(
                f"{names.show(block.name)} needs {size + align:,} bytes, "
                f"and this device allocates at most {limit:,} at a time",
                "split it, or pass a buffer to the kernel instead",
            )
        if align_up(end, align) + size + max(arena_align, align) > limit:
            arenas.append(Arena(members, end, arena_align))
            members, end, arena_align = [], 0, granule
        offset = align_up(end, align)
        members.append((block, offset))
        end, arena_align = offset + size, max(arena_align, align)
    return [*arenas, Arena(members, end, arena_align)] if members else arenas


def _clusters(pieces: Sequence[tuple[int, bytes]]) -> Iterator[tuple[int, Bytes]]:
    """Joins neighbours. Where pieces overlap, as a pointer inside a run does, the later wins."""
    groups: list[list[int]] = []
    end = -_BRIDGED_GAP
    for index in sorted(range(len(pieces)), key=lambda index: pieces[index][0]):
        offset, data = pieces[index]
        if offset - end >= _BRIDGED_GAP:
            groups.append([])
        groups[-1].append(index)
        end = max(end, offset + len(data))
    for group in groups:
        start = pieces[group[0]][0]
        members = [pieces[index] for index in sorted(group)]
        host = bytearray(max(offset + len(data) for offset, data in members) - start)
        for offset, data in members:
            host[offset - start : offset - start + len(data)] = data
        if host:
            yield start, numpy.frombuffer(host, numpy.uint8)


def _check_movable(manifest: Manifest, blocks: Sequence[Block], alignment: int) -> None:
    """Refuses what ordinary buffers cannot hold, since a driver may put them anywhere."""
    holders = [name for name, variable in manifest.globals.items() if variable.image.relocations]
    if blocks and (manifest.stable_addresses or any(block.image.relocations for block in blocks)):
        who = f"{names.show(holders[0])} holds an address" if holders else "kernels store addresses"
        raise Error(f"{who}, and ordinary buffers have none that lasts", _NEEDS_ADDRESSES)
    for name, variable in manifest.globals.items():
        if variable.align > alignment:
            raise Error(
                f"{names.show(name)} is aligned to {variable.align:,} bytes, "
                f"and ordinary buffers only to {alignment:,}",
                _NEEDS_ADDRESSES,
            )
