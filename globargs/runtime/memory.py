"""One allocation on a device, of each kind. No method waits for the command that it enqueues."""

import ctypes
from collections.abc import Sequence
from typing import Any, Protocol

import numpy
import pyopencl as cl
from numpy.typing import NDArray

from globargs.runtime import native, svm
from globargs.runtime.device import MemoryKind
from globargs.support.errors import Error

Bytes = NDArray[numpy.uint8]
Events = Sequence[cl.Event]

FILL_UNIT = 16
_ZEROS = numpy.zeros(FILL_UNIT, numpy.uint8)


class Memory(Protocol):
    """The caller keeps `host` alive until the event is complete."""

    def write(
        self, queue: cl.CommandQueue, after: Events, offset: int, host: Bytes
    ) -> cl.Event: ...

    def read(self, queue: cl.CommandQueue, after: Events, offset: int, host: Bytes) -> cl.Event: ...

    def address(self, offset: int) -> int | None:
        """None if the driver is free to move it."""


class Svm:
    """Never touched by the host except through commands, so coarse-grain SVM is enough."""

    def __init__(self, context: cl.Context, size: int) -> None:
        self._allocation = svm.allocate(context, size, owner=self)

    def address(self, offset: int) -> int:
        return self._allocation.svm_ptr + offset

    def write(self, queue: cl.CommandQueue, after: Events, offset: int, host: Bytes) -> cl.Event:
        target = self._range(offset, host.size)
        return cl.enqueue_copy(queue, target, cl.SVM(host), wait_for=after, is_blocking=False)

    def read(self, queue: cl.CommandQueue, after: Events, offset: int, host: Bytes) -> cl.Event:
        source = self._range(offset, host.size)
        return cl.enqueue_copy(queue, cl.SVM(host), source, wait_for=after, is_blocking=False)

    def zero(self, queue: cl.CommandQueue, after: Events, offset: int, size: int) -> cl.Event:
        return cl.enqueue_svm_memfill(queue, self._range(offset, size), _ZEROS, wait_for=after)

    def bind(self, kernel: cl.Kernel, index: int, offset: int, size: int) -> None:
        kernel.set_arg(index, self._range(offset, size))

    def _range(self, offset: int, size: int) -> "cl.SVM[Any]":
        view: Any = (ctypes.c_char * size).from_address(self.address(offset))
        return cl.SVM(view)


class Buffer:
    """Kernels get sub-buffers of it."""

    def __init__(self, buffer: cl.Buffer) -> None:
        self._buffer = buffer
        self._parts: dict[int, cl.Buffer] = {}

    def address(self, offset: int) -> int | None:
        return None

    def write(self, queue: cl.CommandQueue, after: Events, offset: int, host: Bytes) -> cl.Event:
        return cl.enqueue_copy(
            queue, self._buffer, host, dst_offset=offset, wait_for=after, is_blocking=False
        )

    def read(self, queue: cl.CommandQueue, after: Events, offset: int, host: Bytes) -> cl.Event:
        return cl.enqueue_copy(
            queue, host, self._buffer, src_offset=offset, wait_for=after, is_blocking=False
        )

    def zero(self, queue: cl.CommandQueue, after: Events, offset: int, size: int) -> cl.Event:
        return cl.enqueue_fill_buffer(queue, self._buffer, _ZEROS, offset, size, wait_for=after)

    def bind(self, kernel: cl.Kernel, index: int, offset: int, size: int) -> None:
        if offset not in self._parts:
            self._parts[offset] = self._buffer.get_sub_region(offset, size)
        kernel.set_arg(index, self._parts[offset])


class AddressedBuffer(Buffer):
    """Kernels get raw addresses inside it."""

    def __init__(self, context: cl.Context, device: cl.Device, size: int) -> None:
        buffer, addresses = native.addressable_buffer(context, size)
        super().__init__(buffer)
        self._device = device
        self._base = addresses[context.devices.index(device)]

    def address(self, offset: int) -> int:
        return self._base + offset

    def bind(self, kernel: cl.Kernel, index: int, offset: int, size: int) -> None:
        native.set_device_pointer(self._device, kernel, index, self.address(offset))


Allocation = Svm | Buffer


def allocate(context: cl.Context, device: cl.Device, kind: MemoryKind, size: int) -> Allocation:
    try:
        if kind == "svm":
            return Svm(context, size)
        if kind == "device_address":
            return AddressedBuffer(context, device, size)
        return Buffer(cl.Buffer(context, cl.mem_flags.READ_WRITE, size))
    except cl.Error as error:
        raise Error(
            f"{device.name} cannot allocate {size:,} bytes for globals ({error})",
            "free some of its memory, or make the globals smaller",
        ) from None
