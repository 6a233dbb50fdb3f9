"""Placing a manifest's blocks in allocations, for the Python runtime and the layer alike.

rusticl spends time at every launch on each allocation that a kernel's arguments point into, so
there are as few as the device allows.
"""

from collections.abc import Sequence
from typing import NamedTuple

from globargs.model.facts import Relocation, align_up
from globargs.model.manifest import Block, Manifest
from globargs.support import names
from globargs.support.errors import Error


class Arena(NamedTuple):
    """Blocks that share an allocation, each with its offset from an aligned start."""

    blocks: list[tuple[Block, int]]
    size: int
    align: int


class Copy(NamedTuple):
    """Initial bytes for part of an arena. Each relocation's field lies inside `data`."""

    offset: int
    data: bytearray
    relocations: list[Relocation]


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
                f"{names.show(block.name)} needs {block.size:,} bytes, "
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


def copies(arena: Arena, pointer_size: int, gap: int) -> list[Copy]:
    """What to write over zeros. Neighbours within `gap` bytes share a copy."""
    pieces: list[tuple[int, bytes, Relocation | None]] = []
    for block, start in arena.blocks:
        pieces += [(start + offset, data, None) for offset, data in block.image.runs]
        pieces += [(start + r.offset, bytes(pointer_size), r) for r in block.image.relocations]
    found: list[Copy] = []
    for offset, data, relocation in sorted(pieces, key=lambda piece: piece[0]):
        if not found or offset > found[-1].offset + len(found[-1].data) + gap:
            found.append(Copy(offset, bytearray(), []))
        copy = found[-1]
        within = offset - copy.offset
        copy.data.extend(bytes(max(within - len(copy.data), 0)))
        copy.data[within : within + len(data)] = data
        if relocation:
            copy.relocations.append(relocation._replace(offset=within))
    return [copy for copy in found if copy.data]


def check_movable(manifest: Manifest, blocks: Sequence[Block], alignment: int, remedy: str) -> None:
    """Refuses what ordinary buffers cannot hold, since a driver may put them anywhere."""
    holders = [name for name, variable in manifest.globals.items() if variable.image.relocations]
    if blocks and (manifest.stable_addresses or any(block.image.relocations for block in blocks)):
        who = f"{names.show(holders[0])} holds an address" if holders else "kernels store addresses"
        raise Error(f"{who}, and ordinary buffers have none that lasts", remedy)
    for name, variable in manifest.globals.items():
        if variable.align > alignment:
            raise Error(
                f"{names.show(name)} is aligned to {variable.align:,} bytes, "
                f"and ordinary buffers only to {alignment:,}",
                remedy,
            )
