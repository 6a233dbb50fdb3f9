"""The converted globals of one program on one device: where they lie, and how they start."""

from collections.abc import Iterator
from functools import partial

import numpy
import pyopencl as cl

from globargs.model.manifest import Manifest
from globargs.plan import arenas
from globargs.runtime import memory
from globargs.runtime.device import ADDRESS_EXTENSION, MemoryKind
from globargs.runtime.memory import Allocation
from globargs.runtime.ordering import Command

# A counter that shared a cache line with a table would slow down every reader of the table.
_CACHE_LINE = 128
# Copying this many zeros takes less time than one more command.
_BRIDGED_GAP = 1 << 16

_NEEDS_ADDRESSES = f"use a device and a `memory=` with SVM or {ADDRESS_EXTENSION}"


class Storage:
    def __init__(
        self, context: cl.Context, device: cl.Device, kind: MemoryKind, manifest: Manifest
    ) -> None:
        self.kind = kind
        self._manifest = manifest
        self._places: dict[str, tuple[Allocation, int, int]] = {}
        self._arenas: list[tuple[Allocation, int, arenas.Arena]] = []
        blocks = manifest.blocks()
        granule = _CACHE_LINE
        if kind == "buffer":
            granule = max(granule, device.mem_base_addr_align // 8)
            arenas.check_movable(
                manifest, blocks, device.mem_base_addr_align // 8, _NEEDS_ADDRESSES
            )
        for arena in arenas.lay_out(blocks, granule, device.max_mem_alloc_size):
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
        size = self._manifest.pointer_size
        for allocation, start, arena in self._arenas:
            yield partial(allocation.zero, offset=start, size=arena.size)
            for copy in arenas.copies(arena, size, _BRIDGED_GAP):
                for field, target, addend in copy.relocations:
                    address = self.address(target)
                    assert address is not None
                    copy.data[field : field + size] = pointer_bytes(address + addend, size)
                host = numpy.frombuffer(copy.data, numpy.uint8)
                yield partial(allocation.write, offset=start + copy.offset, host=host)


def pointer_bytes(address: int, size: int) -> bytes:
    return (address % (1 << 8 * size)).to_bytes(size, "little")
