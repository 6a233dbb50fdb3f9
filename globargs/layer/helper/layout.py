"""A module's storage, as the layer is to allocate, initialise and bind it."""

from globargs.layer.helper.wire import Allocation, Answer, Device, Memory, Run, Verdict
from globargs.model import tables
from globargs.pipeline.loading import Loadable
from globargs.plan import arenas
from globargs.spirv import surgery

_FILL_PATTERN = 16  # storage.c clears memory this many bytes at a time.
_GAP = 4096  # Copying this many zeros costs less than another command.
_NEEDS_ADDRESSES = "use a device with SVM or cl_ext_buffer_device_address"


def arrange(loadable: Loadable, device: Device) -> Answer:
    manifest = loadable.manifest
    blocks = manifest.blocks()
    groups = [blocks]
    if device.memory == Memory.PLAIN_BUFFERS:
        arenas.check_movable(manifest, blocks, device.buffer_alignment, _NEEDS_ADDRESSES)
        groups = [[block] for block in blocks]
    laid = [
        arena
        for group in groups
        for arena in arenas.lay_out(group, _FILL_PATTERN, device.max_allocation)
    ]
    places = {
        block.name: (index, start)
        for index, arena in enumerate(laid)
        for block, start in arena.blocks
    }

    def run(copy: arenas.Copy) -> Run:
        fields = [
            (field, places[target][0], places[target][1] + addend)
            for field, target, addend in copy.relocations
        ]
        return Run(copy.offset, copy.data, fields)

    def allocation(arena: arenas.Arena) -> Allocation:
        copies = arenas.copies(arena, manifest.pointer_size, _GAP)
        return Allocation(arena.size, arena.align, [run(copy) for copy in copies])

    def variable(name: str) -> tuple[int, int, int]:
        block, offset = manifest.home(name)
        return places[block][0], places[block][1] + offset, manifest.globals[name].size

    module, constructor = loadable.module.to_bytes(), b""
    if loadable.has_constructor:
        # In a program of its own, it need not be hidden from any query.
        constructor = surgery.with_only(module, [tables.CONSTRUCTOR])
        module = surgery.with_only(module, loadable.arguments.keys() - {tables.CONSTRUCTOR})
    return Answer(
        Verdict.FOR_LAYER,
        module,
        constructor=constructor,
        total_size=sum(variable.size for variable in manifest.globals.values()),
        stable_addresses=manifest.stable_addresses,
        allocations=[allocation(arena) for arena in laid],
        arguments={
            kernel: [places[name] for name in bound] for kernel, bound in loadable.arguments.items()
        },
        variables={name: variable(name) for name in manifest.globals},
    )
