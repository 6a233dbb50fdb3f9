"""`--snap`: the arguments that a kernel received, beside those that the host bound."""

from collections.abc import Iterable
from functools import partial
from typing import Any, NamedTuple

import numpy
import pyopencl as cl

from globargs.model.facts import SnapshotField
from globargs.runtime import native
from globargs.runtime.instance import Instance, Instances, wait
from globargs.runtime.ordering import Command
from globargs.runtime.recorded import Argument, Snapshot
from globargs.runtime.wide import WideningKernel
from globargs.support import names
from globargs.support.errors import Error

_RAN = (1).to_bytes(8, "little")


class _Bound(NamedTuple):
    value: int | bytes | None
    significant: bytes | None = None
    """For a structure, 0xFF at each byte that is not padding."""


class RecordingKernel(WideningKernel):
    """All launches write the same record, so each has the globals to itself."""

    def __init__(self, instances: Instances, name: str) -> None:
        super().__init__(instances, name)
        self._set: dict[Instance, dict[int, _Bound]] = {one: {} for one in instances.all}
        self._launched: dict[Instance, dict[int, _Bound]] = {}

    def set_arg(self, index: int, value: Any) -> None:
        with self._lock:
            super().set_arg(index, value)
            for instance, bound in self._set.items():
                bound[index] = _describe(value, instance.device)

    def snapshot(self, queue: cl.CommandQueue) -> Snapshot:
        with self._lock:
            instance = self._instances.on(queue)
            if instance not in self._launched:
                raise Error(f"{names.show(self._name)} has not been launched on this device")
            launched = self._launched[instance]
            record, fields = instance.manifest.snapshots[self._name]
            memory, offset = instance.locate(record)
            host = numpy.empty(instance.manifest.globals[record].size, numpy.uint8)
            event = instance.order.access(
                queue, None, [partial(memory.read, offset=offset, host=host)]
            )
        wait(event, "read the recorded arguments")
        data = host.tobytes()
        ran = data.startswith(_RAN)
        arguments = []
        for field in fields:
            if isinstance(field.label, int):
                bound = launched[field.label]
            else:
                bound = _Bound(instance.storage.address(field.label))
            arguments.append(_compare(field, bound, data if ran else None))
        return Snapshot(self._name, ran, tuple(arguments))

    def _launch(
        self, queue: cl.CommandQueue, wait_for: Iterable[cl.Event] | None, command: Command
    ) -> cl.Event:
        instance = self._instances.on(queue)
        memory, offset = instance.locate(instance.manifest.snapshots[self._name].record)
        clear = partial(memory.write, offset=offset, host=numpy.zeros(len(_RAN), numpy.uint8))
        event = instance.order.access(queue, wait_for, [clear, command])
        self._launched[instance] = self._set[instance].copy()
        return event


def _describe(value: Any, device: cl.Device) -> _Bound:
    if value is None:
        return _Bound(0)
    if isinstance(value, cl.SVMPointer):
        return _Bound(value.svm_ptr)
    if isinstance(value, cl.MemoryObjectHolder):
        return _Bound(native.buffer_address(value, device))
    if isinstance(value, numpy.generic | numpy.ndarray):
        return _Bound(value.tobytes("A"), _significant(value.dtype) * value.size)
    try:
        return _Bound(memoryview(value).tobytes())
    except TypeError:  # Local memory, a sampler or a queue: kernels do not record those.
        return _Bound(None)


def _significant(dtype: numpy.dtype[Any]) -> bytes:
    if dtype.subdtype:
        element = dtype.subdtype[0]
        return _significant(element) * (dtype.itemsize // element.itemsize)
    if not dtype.fields:
        return b"\xff" * dtype.itemsize
    mask = 0
    for name, (member, offset, *_) in dtype.fields.items():
        # pyopencl's 3-element vectors have a fourth field, called padding0.
        if not name.startswith("padding"):
            mask |= int.from_bytes(_significant(member), "little") << 8 * offset
    return mask.to_bytes(dtype.itemsize, "little")


def _compare(field: SnapshotField, bound: _Bound, record: bytes | None) -> Argument:
    value = bound.value
    if record is None:
        return Argument(field.label, value, None, True)
    received = record[field.offset : field.offset + field.size]
    number = int.from_bytes(received, "little")
    if field.kind == "pointer":
        value = int.from_bytes(value, "little") if isinstance(value, bytes) else value
        return Argument(
            field.label, value, number, not number if value is None else number != value
        )
    if not isinstance(value, bytes) or len(value) != len(received):
        return Argument(field.label, value, received, True)
    mask = int.from_bytes(bound.significant, "little") if bound.significant else -1
    changed = (int.from_bytes(value, "little") ^ number) & mask
    return Argument(field.label, value, received, bool(changed))
