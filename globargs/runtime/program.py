"""`Program`: a module, built for the devices of a context."""

import math
import warnings
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy
import pyopencl as cl

from globargs.model import sizes
from globargs.model.tables import users_kernels
from globargs.model.target import Target
from globargs.pipeline import loading, lowering
from globargs.runtime import wide
from globargs.runtime.device import MEMORY_KINDS, MemoryKind, choose_memory, target_of
from globargs.runtime.errors import BadType, BadValue, UnknownAttribute, UnknownName
from globargs.runtime.instance import Build, BuildOptions, Instance, Instances
from globargs.runtime.kernel import Kernel
from globargs.runtime.lookup import Symbols
from globargs.runtime.snapshot import RecordingKernel
from globargs.runtime.variables import Globals, Variable
from globargs.support import names
from globargs.support.errors import Error

_NOT_BUILT = ("the program is not built", "call build() first")


class Program:
    """Like `pyopencl.Program`, for a module with globals. docs/runtime.md is the manual.

    `lower=False` takes the module as it is, or refuses it. `memory` forces the kind of memory
    that holds converted globals. `snap` makes kernels record their arguments. The two
    sizes are for recursion and for `malloc`.
    """

    _instances: Instances | None = None

    def __init__(
        self,
        context: cl.Context,
        module: bytes,
        lower: bool = True,
        *,
        memory: MemoryKind | None = None,
        snap: bool = False,
        stack_size: int | str | None = None,
        heap_size: int | str | None = None,
    ) -> None:
        if not isinstance(context, cl.Context):
            raise BadType(f"expected a pyopencl.Context, not {type(context).__name__}")
        if memory not in (None, *MEMORY_KINDS):
            raise BadValue(f"memory must be None or one of {MEMORY_KINDS}, not {memory!r}")
        if snap and not lower:
            raise BadValue("snap=True rewrites the module, which lower=False forbids")
        try:
            self._module = module if isinstance(module, bytes) else memoryview(module).tobytes()
        except TypeError:
            raise BadType(
                f"the module must be bytes, not {type(module).__name__}",
                "read a file with Path(name).read_bytes(), and compile source with clang first",
            ) from None
        self._context = context
        self._lower = lower
        self._memory = memory
        self._snap = snap
        self._sizes = sizes.chosen(stack_size, heap_size)
        self._kernels: dict[str, Kernel] = {}

    def build(
        self, options: BuildOptions = None, devices: Sequence[cl.Device] | None = None
    ) -> "Program":
        """Builds for each device, and gives each its own initialised globals."""
        if self._instances is not None:
            raise Error("the program is built already", "make another Program")
        chosen = list(dict.fromkeys(devices or self._context.devices))
        if not set(chosen) <= set(self._context.devices):
            raise BadValue("`devices` has one that is not in the program's context")
        kinds = {device: choose_memory(device, self._memory) for device in chosen}
        alike: dict[Target, list[cl.Device]] = {}
        for device in chosen:
            alike.setdefault(target_of(device)._replace(sizes=self._sizes), []).append(device)
        built = []
        for target, group in alike.items():
            loadable = loading.prepare(self._module, target, lower=self._lower, snap=self._snap)
            for warning in loadable.warnings:
                warnings.warn(warning, RuntimeWarning, stacklevel=2)
            _warn_of_risks(loadable, group[0])
            build = Build(self._context, group, loadable, options)
            built += [Instance(build, device, kinds[device]) for device in group]
        instances = Instances(self._context, built)
        self._globals = Globals(instances)
        self._symbols = Symbols("kernel", users_kernels(built[0].parameters))
        self._instances = instances
        return self

    @property
    def context(self) -> cl.Context:
        return self._context

    @property
    def globals(self) -> Mapping[str, Variable]:
        """By symbol or demangled name."""
        self._built()
        return self._globals

    def kernel(self, name: str) -> Kernel:
        """By symbol or demangled name, with or without parameters. Always the same object."""
        instances = self._built()
        symbol = self._symbols.find(name)
        with instances.lock:
            if symbol not in self._kernels:
                records = symbol in instances.all[0].manifest.snapshots
                widens = any(math.isfinite(wide.limit(one, symbol)) for one in instances.all)
                kind = RecordingKernel if records else wide.WideningKernel if widens else Kernel
                self._kernels[symbol] = kind(instances, symbol)
            return self._kernels[symbol]

    def all_kernels(self) -> list[Kernel]:
        self._built()
        return [self.kernel(symbol) for symbol in self._symbols.mangled]

    def __getattr__(self, name: str) -> Kernel:
        if self._instances is None:
            raise UnknownAttribute(*_NOT_BUILT)
        try:
            kernel = self.kernel(name)
        except UnknownName as error:
            raise UnknownAttribute(error.cause, error.remedy) from None
        # The next `program.k` is then a plain attribute, and costs a launch nothing.
        setattr(self, name, kernel)
        return kernel

    def reset(
        self, queue: cl.CommandQueue, *, wait_for: Iterable[cl.Event] | None = None
    ) -> cl.Event:
        """Enqueues a return of every global on the queue's device to its initial value."""
        instances = self._built()
        with instances.lock:
            return instances.on(queue).reset(queue, wait_for)

    def set_resident(self, memories: Iterable[Any]) -> None:
        """Names all your own memory that kernels reach through addresses held in memory.

        Each is SVM or an `addressable_buffer`, and is kept alive. A call replaces the last.
        """
        instances = self._built()
        if isinstance(memories, numpy.ndarray) or not isinstance(memories, Iterable):
            raise BadType(f"expected a list of memory objects, not {type(memories).__name__}")
        listed = list(memories)
        with instances.lock:
            for instance in instances.all:
                instance.residency.set_users(listed)

    def _built(self) -> Instances:
        if self._instances is None:
            raise Error(*_NOT_BUILT)
        return self._instances


def _warn_of_risks(loadable: loading.Loadable, device: cl.Device) -> None:
    risky = [name for name, variable in loadable.kept.items() if lowering.is_risky(variable)]
    if risky and device.platform.name == "Portable Computing Language":
        warnings.warn(
            f"{names.show(risky[0])} stays program-scope, and PoCL can give wrong values for its "
            "kind of initialiser or alignment; lower with --all, or leave out lower=False",
            RuntimeWarning,
            stacklevel=3,
        )
