"""Placing a module's blocks in as few allocations as the device allows.

rusticl spends time at every launch on each allocation that a kernel's arguments point into.
"""

from collections.abc import Mapping, Sequence

from globargs import names
from globargs.errors import Error
from globargs.loading import Loadable
from globargs.manifest import Block
from globargs.model import align_up
from globargs.runtime.layer.wire import Allocation, Answer, Device, Memory, Run, Verdict

_FILL_PATTERN = 16  # storage.c clears memory this many bytes at a time.
_GAP = 4096  # Copying this many zeros costs less than another command.

_Places = Mapping[str, tuple[int, int]]


def arrange(loadable: Loadable, device: Device) -> Answer:
    manifest = loadable.manifest
    blocks = manifest.blocks()
    if device.memory == Memory.PLAIN_BUFFERS:
        _check_plain_buffers(blocks, manifest.stable_addresses, device)
    groups: list[list[Block]] = []
    shapes: list[tuple[int, int]] = []
    places = {}
    for block in sorted(blocks, key=lambda block: -block.align):
        size = align_up(max(block.size, 1), _FILL_PATTERN)
        align = max(block.align, _FILL_PATTERN)
        if size + align > device.max_allocation:
            raise Error(
                f"{names.show(block.name)} needs {block.size:,} bytes, and the device allocates "
                f"at most {device.max_allocation:,}",
                "make it smaller",
            )
        start = align_up(shapes[-1][0], align) if shapes else 0
        shares = shapes and device.memory != Memory.PLAIN_BUFFERS
        if shares and start + size + shapes[-1][1] <= device.max_allocation:
            groups[-1].append(block)
            shapes[-1] = (start + size, shapes[-1][1])
        else:
            start = 0
            groups.append([block])
            shapes.append((size, align))
        places[block.name] = (len(groups) - 1, start)
    return Answer(
        Verdict.FOR_LAYER,
        loadable.module.to_bytes(),
        total_size=sum(variable.size for variable in manifest.globals.values()),
        stable_addresses=manifest.stable_addresses,
        allocations=[
            Allocation(*shape, _runs(group, places, manifest.pointer_size))
            for shape, group in zip(shapes, groups, strict=True)
        ],
        arguments={
            kernel: [places[name] for name in bound] for kernel, bound in loadable.arguments.items()
        },
    )


def _check_plain_buffers(blocks: Sequence[Block], stable_addresses: bool, device: Device) -> None:
    remedy = "use a device with SVM or cl_ext_buffer_device_address"
    for block in blocks:
        if block.image.relocations or stable_addresses:
            raise Error(
                "the program keeps addresses in memory, and this device may move its buffers",
                remedy,
            )
        if block.align > device.buffer_alignment:
            raise Error(
                f"{names.show(block.name)} is aligned to {block.align} bytes, and this device's "
                f"buffers only to {device.buffer_alignment}",
                remedy,
            )


def _runs(blocks: Sequence[Block], places: _Places, pointer_size: int) -> list[Run]:
    """The copies that initialise one allocation. Each relocation lies inside one of them."""
    pieces: list[tuple[int, bytes, tuple[int, int] | None]] = []
    for block in blocks:
        start = places[block.name][1]
        pieces += [(start + offset, data, None) for offset, data in block.image.runs]
        for offset, target, addend in block.image.relocations:
            index, target_start = places[target]
            pieces.append((start + offset, bytes(pointer_size), (index, target_start + addend)))
    runs: list[Run] = []
    for offset, data, address in sorted(pieces, key=lambda piece: piece[0]):
        if not runs or offset > runs[-1].offset + len(runs[-1].data) + _GAP:
            runs.append(Run(offset, bytearray(), []))
        run = runs[-1]
        within = offset - run.offset
        run.data.extend(bytes(max(within - len(run.data), 0)))
        run.data[within : within + len(data)] = data
        if address:
            run.relocations.append((within, *address))
    return [run for run in runs if run.data]
