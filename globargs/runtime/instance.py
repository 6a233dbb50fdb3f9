"""A module built for one device, with its globals. Callers hold the program's lock."""

import threading
import weakref
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

import pyopencl as cl

from globargs.model import tables
from globargs.pipeline.loading import Loadable
from globargs.runtime import ordering, scoped
from globargs.runtime.device import MemoryKind
from globargs.runtime.errors import BadType, BadValue
from globargs.runtime.memory import Memory
from globargs.runtime.residency import Residency
from globargs.runtime.storage import Storage
from globargs.spirv import surgery
from globargs.support import names
from globargs.support.errors import Error

BuildOptions = str | Sequence[str] | None


class Build:
    """One driver program for all the devices that load the same module."""

    def __init__(
        self,
        context: cl.Context,
        devices: Sequence[cl.Device],
        loadable: Loadable,
        options: BuildOptions,
    ) -> None:
        self.context = context
        self.loadable = loadable
        self._devices = devices
        self._options = options

    @cached_property
    def program(self) -> cl.Program:
        module = self.loadable.module
        if helpers := scoped.helper_kernels(self.loadable):
            module = module.with_kernels(helpers)
        return self._built(module.to_bytes())

    def variant(self, kernel: str, size: Sequence[int]) -> cl.Program:
        """One kernel, made to require a work-group size."""
        return self._built(surgery.with_only(self.loadable.module.to_bytes(), [kernel], size))

    def _built(self, module: bytes) -> cl.Program:
        try:
            program = cl.Program(self.context, module)
            program.build(self._options, self._devices)
        except cl.Error as error:
            raise self._failure(str(error)) from None
        return program

    def _failure(self, said: str) -> Error:
        # pyopencl repeats the status, then quotes each device's log and the options.
        status, *lines = filter(None, map(str.strip, said.splitlines()))
        log = [line for line in lines if not line.startswith(("Build on <", "(options:"))]
        device = self._devices[0]
        why = names.printable(" ".join(log) or status.partition(" - ")[0])
        return Error(
            f"the driver of {device.name} could not build the module: {why}",
            "RUSTICL_DEBUG=program may say more" if device.platform.name == "rusticl" else "",
        )


class Instance:
    def __init__(self, build: Build, device: cl.Device, kind: MemoryKind) -> None:
        context, loadable = build.context, build.loadable
        self.device = device
        self.manifest = loadable.manifest
        self.arguments = loadable.arguments
        self.parameters = loadable.parameters
        self.kept = loadable.kept
        self.quirks = loadable.target.quirks
        self.order = ordering.Order()
        self.storage = Storage(context, device, kind, self.manifest)
        self._build = build
        self._kernels: dict[tuple[str, tuple[int, ...]], cl.Kernel] = {}
        self.residency = Residency(context, device, self._kernels.values(), self.order)
        if self.manifest.stable_addresses:
            self.residency.include_own(self.storage)
        weakref.finalize(self, ordering.retire, self.order, self.storage, self.residency)

        # The device fills the storage while the driver compiles.
        queue = cl.CommandQueue(context, device)
        initialised = self.order.access(queue, None, self.storage.initialisation())
        self.program = build.program
        self._scoped = scoped.Scoped(self.program, queue, loadable)
        self._has_constructor = loadable.has_constructor
        if self._has_constructor:
            initialised = self.order.access(queue, None, [self._construct])
        wait(initialised, "initialise the globals")

    def _construct(self, queue: cl.CommandQueue, after: Sequence[cl.Event]) -> cl.Event:
        kernel = self.kernel(tables.CONSTRUCTOR)
        return cl.enqueue_nd_range_kernel(queue, kernel, (1,), (1,), wait_for=after)

    def kernel(self, name: str, size: tuple[int, ...] = ()) -> cl.Kernel:
        """The driver's kernel, with its implicit arguments bound once and for all.

        With a `size`, it is a variant that requires work-groups of that size.
        """
        if (name, size) not in self._kernels:
            kernel = cl.Kernel(self._build.variant(name, size) if size else self.program, name)
            for index, block in enumerate(self.arguments[name], len(self.parameters[name])):
                self.storage.bind(kernel, index, block)
            self.residency.declare(kernel)
            self._kernels[name, size] = kernel
        return self._kernels[name, size]

    def locate(self, name: str, *, writing: bool = False) -> tuple[Memory, int]:
        if name in self.kept:
            return self._scoped.locate(name, writing=writing)
        return self.storage.locate(name)

    def reset(self, queue: cl.CommandQueue, wait_for: Iterable[cl.Event] | None) -> cl.Event:
        commands = [*self.storage.initialisation(), *self._scoped.initialisation()]
        commands += [self._construct] * self._has_constructor
        return self.order.access(queue, wait_for, commands)


class Instances:
    """A program's instances, which its kernels and variables share and keep alive."""

    def __init__(self, context: cl.Context, instances: Sequence[Instance]) -> None:
        self.context = context
        self.all = instances
        self.lock = threading.RLock()
        self._by_device = {instance.device: instance for instance in instances}

    def on(self, queue: Any) -> Instance:
        if not isinstance(queue, cl.CommandQueue):
            raise BadType(f"expected a pyopencl.CommandQueue, not {type(queue).__name__}")
        if queue.context != self.context:
            raise BadValue("the queue belongs to another context than the program")
        return self.of(queue.device)

    def of(self, device: cl.Device) -> Instance:
        if device not in self._by_device:
            raise BadValue(f"the program was not built for {device.name}", "pass it to build()")
        return self._by_device[device]


def wait(event: cl.Event, action: str) -> None:
    try:
        cl.wait_for_events([event])
    except cl.Error as error:
        raise Error(f"the driver could not {action} ({error})") from None
