"""Telling the driver about memory that kernels reach through stored addresses.

A discrete GPU brings in only what a launch names, so anything else would be stale or absent.
"""

from collections.abc import Iterable, Sequence

import pyopencl as cl

from globargs.runtime import memory, native
from globargs.runtime.device import MemoryKind, svm_kind
from globargs.runtime.errors import BadType, BadValue
from globargs.runtime.ordering import Order
from globargs.runtime.storage import Storage

Addresses = list[tuple[MemoryKind, int]]


class Residency:
    """`kernels` is a live view of the kernels made so far."""

    def __init__(
        self, context: cl.Context, device: cl.Device, kernels: Iterable[cl.Kernel], order: Order
    ) -> None:
        self._context = context
        self._device = device
        self._kernels = kernels
        self._order = order
        self._own: Addresses = []
        self._users: Addresses = []
        self._users_memory: Sequence[object] = ()
        self._declared: dict[MemoryKind, list[int]] = {}
        self._placeholders: dict[MemoryKind, memory.Allocation] = {}

    def include_own(self, storage: Storage) -> None:
        if not self._own:
            self._own = [(storage.kind, address) for address in storage.base_addresses()]
            self._update()

    def set_users(self, memories: Sequence[object]) -> None:
        self._users = [self._address(one) for one in memories]
        self._update()
        self._order.hold(self._users_memory)
        self._users_memory = memories

    def declare(self, kernel: cl.Kernel) -> None:
        for kind, addresses in self._declared.items():
            native.declare_resident(kernel, kind, addresses or [self._placeholder(kind)])

    def _update(self) -> None:
        self._declared = {kind: [] for kind in self._declared}
        for kind, address in self._own + self._users:
            self._declared.setdefault(kind, []).append(address)
        for kernel in self._kernels:
            self.declare(kernel)

    def _placeholder(self, kind: MemoryKind) -> int:
        """Not every driver lets a list be emptied, and the old one names memory about to go."""
        if kind not in self._placeholders:
            self._placeholders[kind] = memory.allocate(self._context, self._device, kind, 1)
        return self._placeholders[kind].address(0) or 0

    def _address(self, one: object) -> tuple[MemoryKind, int]:
        if isinstance(one, cl.SVMPointer):
            if not svm_kind(self._device):
                raise BadValue(f"{self._device.name} has no SVM", "use `addressable_buffer`")
            return "svm", one.svm_ptr
        if not isinstance(one, cl.MemoryObjectHolder):
            raise BadType(
                f"expected SVM or a buffer, not {type(one).__name__}",
                "wrap an SVM array in pyopencl.SVM, as for a kernel argument",
            )
        if one.context != self._context:
            raise BadValue("the buffer belongs to another context than the program")
        address = native.buffer_address(one, self._device)
        if address is None:
            raise BadValue(
                "an ordinary buffer has no address that lasts", "use SVM or `addressable_buffer`"
            )
        return "device_address", address
