"""Globals left program-scope. OpenCL gives the host no way to them, so two small kernels do."""

from collections.abc import Iterator, Mapping
from functools import cached_property, partial

import numpy
import pyopencl as cl

from globargs.model import image, reasons, synthetic
from globargs.model.facts import Global
from globargs.model.synthetic import AddressOf, Argument, Binary, Counter, Load, Loop, Store, add
from globargs.pipeline.loading import Loadable
from globargs.runtime.memory import Bytes, Events
from globargs.runtime.ordering import Command
from globargs.runtime.storage import pointer_bytes
from globargs.support import names
from globargs.support.errors import Error

_LOCATE = "__globargs_locate"
_COPY = "__globargs_copy"
_WORD = 8
_LOWER_IT = "run `globargs lower --all` on the module"


def helper_kernels(loadable: Loadable) -> list[synthetic.Kernel]:
    """One writes out every address. The other copies to or from a staging buffer."""
    stores = tuple(
        Store(add(Argument(0), _WORD * index), AddressOf(name), 8)
        for index, name in enumerate(_reachable(loadable.kept))
    )
    if not stores:
        return []
    staging, target, target_mask, source, source_mask, size = map(Argument, range(6))

    def byte(address: Argument, mask: Argument) -> synthetic.Value:
        return add(add(address, Binary("and", staging, mask)), Counter())

    loop = Loop(size, (Store(byte(target, target_mask), Load(byte(source, source_mask), 1), 1),))
    return [
        synthetic.Kernel(_free_name(_LOCATE, loadable), ("pointer",), stores),
        synthetic.Kernel(_free_name(_COPY, loadable), ("pointer", *("integer",) * 5), (loop,)),
    ]


def _is_constant(variable: Global) -> bool:
    return variable.read_only or variable.declared_constant


def _free_name(name: str, loadable: Loadable) -> str:
    return names.unused(name, lambda taken: taken in loadable.parameters or taken in loadable.kept)


def _reachable(kept: Mapping[str, Global]) -> list[str]:
    return [name for name, g in sorted(kept.items()) if not (g.constant_space or g.imported)]


class Scoped:
    """A `Memory` whose offsets are device addresses. It runs no kernel until it is used."""

    _STAGING = (0, (1 << 64) - 1)

    def __init__(self, program: cl.Program, queue: cl.CommandQueue, loadable: Loadable) -> None:
        self._program = program
        self._queue = queue
        self._kept = loadable.kept
        self._locate_name = _free_name(_LOCATE, loadable)
        self._copy_name = _free_name(_COPY, loadable)

    def locate(self, name: str, *, writing: bool = False) -> tuple["Scoped", int]:
        if writing and _is_constant(self._kept[name]):
            raise Error(
                f"{names.show(name)} is a constant, which the driver may fold or protect",
                _LOWER_IT,
            )
        if name not in self._addresses:
            raise Error(f"{names.show(name)} is not in memory that the host can reach", _LOWER_IT)
        return self, self._addresses[name]

    def address(self, offset: int) -> int:
        return offset

    def write(self, queue: cl.CommandQueue, after: Events, offset: int, host: Bytes) -> cl.Event:
        flags = cl.mem_flags.READ_ONLY | cl.mem_flags.COPY_HOST_PTR
        staging = cl.Buffer(queue.context, flags, hostbuf=host)
        return self._copy(queue, after, staging, offset, 0, *self._STAGING, host.size)

    def read(self, queue: cl.CommandQueue, after: Events, offset: int, host: Bytes) -> cl.Event:
        staging = cl.Buffer(queue.context, cl.mem_flags.READ_WRITE, host.size)
        copied = self._copy(queue, after, staging, *self._STAGING, offset, 0, host.size)
        return cl.enqueue_copy(queue, host, staging, wait_for=[copied], is_blocking=False)

    def initialisation(self) -> Iterator[Command]:
        pointer_size = self._queue.device.address_bits // 8
        for name in _reachable(self._kept):
            variable = self._kept[name]
            if _is_constant(variable) or not variable.size:
                continue
            if variable.obstacle:
                why = reasons.explain(variable.obstacle)
                raise Error(f"{names.show(name)} cannot be reset because {why}", "build it again")
            value = bytearray(image.read(variable.image, 0, variable.size))
            for offset, target, addend in variable.image.relocations:
                address = self.locate(target)[1] + addend
                value[offset : offset + pointer_size] = pointer_bytes(address, pointer_size)
            host = numpy.frombuffer(value, numpy.uint8)
            yield partial(self.write, offset=self._addresses[name], host=host)

    def _copy(
        self, queue: cl.CommandQueue, after: Events, staging: cl.Buffer, *numbers: int
    ) -> cl.Event:
        return self._copier(queue, (1,), (1,), staging, *numbers, wait_for=after)

    @cached_property
    def _copier(self) -> cl.Kernel:
        kernel = cl.Kernel(self._program, self._copy_name)
        kernel.set_scalar_arg_dtypes([None, *[numpy.uint64] * 5])
        return kernel

    @cached_property
    def _addresses(self) -> dict[str, int]:
        reachable = _reachable(self._kept)
        if not reachable:
            return {}
        found = numpy.empty(len(reachable), numpy.uint64)
        buffer = cl.Buffer(self._queue.context, cl.mem_flags.READ_WRITE, found.nbytes)
        cl.Kernel(self._program, self._locate_name)(self._queue, (1,), (1,), buffer)
        cl.enqueue_copy(self._queue, found, buffer)
        return dict(zip(reachable, found.tolist(), strict=True))
