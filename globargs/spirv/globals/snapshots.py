"""The stores with which a kernel records its arguments."""

from globargs.model.facts import Snapshot
from globargs.spirv.binary import op
from globargs.spirv.binary.enums import ALIGNED_ACCESS, Space
from globargs.spirv.globals.signatures import Launch


def record(launch: Launch, snapshot: Snapshot, pointer_bits: int) -> None:
    code, editor = launch.code, launch.code.editor
    byte_pointer = editor.byte_pointer

    def field(offset: int, type_id: int) -> int:
        step = editor.integer(pointer_bits, offset)
        start = launch.implicit[snapshot.record]
        address = code.value(op.InBoundsPtrAccessChain, byte_pointer, start, step)
        wanted = editor.pointer_type(Space.GLOBAL, type_id)
        return address if wanted == byte_pointer else code.value(op.Bitcast, wanted, address)

    code.do(op.Store, field(0, editor.integer_type(64)), editor.integer(64, 1), ALIGNED_ACCESS, 8)
    for label, kind, offset, size in snapshot.fields:
        if isinstance(label, int):
            type_id, value = launch.parameters[label]
        else:
            type_id, value = byte_pointer, launch.implicit[label]
        if kind == "opaque" or not size:
            continue
        if kind == "by_value":
            target = field(offset, editor.integer_type(8))
            length = editor.integer(pointer_bits, size)
            code.do(op.CopyMemorySized, target, value, length, ALIGNED_ACCESS, 1)
            continue
        if kind == "pointer":
            type_id = editor.integer_type(8 * size)
            value = code.value(op.ConvertPtrToU, type_id, value)
        code.do(op.Store, field(offset, type_id), value, ALIGNED_ACCESS, 1)
