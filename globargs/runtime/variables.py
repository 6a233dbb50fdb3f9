"""`program.globals`: reading and writing globals from the host."""

import operator
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from typing import Any

import numpy
import pyopencl as cl
from numpy.typing import DTypeLike, NDArray

from globargs.model import managed
from globargs.model.facts import Global
from globargs.runtime.errors import BadType, BadValue
from globargs.runtime.instance import Instances, wait
from globargs.runtime.lookup import Symbols
from globargs.runtime.memory import Bytes
from globargs.support import names
from globargs.support.errors import Error

WaitFor = Iterable[cl.Event] | None


class Variable:
    """One global. Each device has its own copy, which `queue` selects. Offsets are in bytes."""

    def __init__(self, instances: Instances, variable: Global) -> None:
        self._instances = instances
        self._variable = variable

    @property
    def name(self) -> str:
        """Its symbol."""
        return self._variable.name

    @property
    def size(self) -> int:
        return self._variable.size

    def __repr__(self) -> str:
        return f"<global {names.show(self.name)} of {self.size} bytes>"

    def address(self, queue: cl.CommandQueue) -> int:
        """Where kernels find it, for as long as the program lives."""
        with self._instances.lock:
            instance = self._instances.on(queue)
            memory, offset = instance.locate(self.name)
            address = memory.address(offset)
            if address is None:
                raise Error(
                    f"{names.show(self.name)} is in an ordinary buffer, which has no fixed address",
                    "use a device and a `memory=` that have addresses",
                )
            # The caller may now put the address where any kernel can find it.
            instance.residency.include_own(instance.storage)
        return address

    def write(
        self, queue: cl.CommandQueue, data: Any, offset: int = 0, *, wait_for: WaitFor = None
    ) -> cl.Event:
        """Enqueues a write of a numpy array or scalar, or bytes. `data` is free on return."""
        if not isinstance(data, numpy.ndarray | numpy.generic):
            try:
                data = numpy.frombuffer(memoryview(data).tobytes(), numpy.uint8)
            except TypeError:
                raise BadType(
                    f"cannot tell which bytes a {type(data).__name__} stands for",
                    "pass a numpy array or scalar, or bytes",
                ) from None
        _plain_dtype(data.dtype)
        self._check_range(offset, data.nbytes)
        host = numpy.frombuffer(bytearray(data.tobytes()), numpy.uint8)
        return self._transfer(queue, offset, host, wait_for, writing=True)

    def read(
        self,
        queue: cl.CommandQueue,
        dtype: DTypeLike = numpy.uint8,
        count: int | None = None,
        offset: int = 0,
        *,
        wait_for: WaitFor = None,
    ) -> NDArray[Any]:
        """Waits for, and returns, `count` elements; by default all from `offset` on."""
        element = _plain_dtype(dtype)
        if count is None:
            self._check_range(offset, 0)
            count, rest = divmod(self.size - operator.index(offset), element.itemsize)
            if rest:
                raise BadValue(
                    f"{names.show(self.name)} has {self.size - offset} bytes from offset {offset}, "
                    f"which is no whole number of {element}",
                    "check the dtype, or give a count",
                )
        self._check_range(offset, _natural("count", count) * element.itemsize)
        array = numpy.empty(count, element)
        event = self.enqueue_read(queue, array, offset, wait_for=wait_for)
        wait(event, f"read {names.show(self.name)}")
        return array

    def enqueue_read(
        self,
        queue: cl.CommandQueue,
        out: NDArray[Any],
        offset: int = 0,
        *,
        wait_for: WaitFor = None,
    ) -> cl.Event:
        """`out` holds the value once the event is complete."""
        if not (isinstance(out, numpy.ndarray) and out.flags.c_contiguous and out.flags.writeable):
            raise BadType("`out` must be a writable, C-contiguous numpy array")
        _plain_dtype(out.dtype)
        self._check_range(offset, out.nbytes)
        host = numpy.asarray(out).reshape(-1).view(numpy.uint8)
        return self._transfer(queue, offset, host, wait_for, writing=False)

    def _transfer(
        self, queue: cl.CommandQueue, offset: int, host: Bytes, wait_for: WaitFor, *, writing: bool
    ) -> cl.Event:
        with self._instances.lock:
            instance = self._instances.on(queue)
            memory, start = instance.locate(self.name, writing=writing)
            copy = memory.write if writing else memory.read
            command = partial(copy, offset=start + operator.index(offset), host=host)
            return instance.order.access(queue, wait_for, [command] if host.size else [])

    def _check_range(self, offset: int, size: int) -> None:
        if _natural("offset", offset) + size > self.size:
            raise BadValue(
                f"{size} bytes at offset {offset} do not fit in {names.show(self.name)}, "
                f"which has {self.size}",
                "check the dtype, and that the offset is in bytes",
            )


class Globals(Mapping[str, Variable]):
    """Lists symbols, and also answers to demangled names."""

    def __init__(self, instances: Instances) -> None:
        self._instances = instances
        # Lowering may drop or add a literal, so devices need not agree on all but the user's own.
        everywhere = [{**one.manifest.globals, **one.kept} for one in instances.all]
        self._variables = everywhere[0]
        records = {snapshot.record for snapshot in instances.all[0].manifest.snapshots.values()}
        shared = set(self._variables).intersection(*everywhere[1:])
        pointers = managed.pointers(self._variables)
        self._variables |= {name: self._variables[name + managed.SUFFIX] for name in pointers}
        self._symbols = Symbols("global", shared - records - {n + managed.SUFFIX for n in pointers})

    def __getitem__(self, name: str) -> Variable:
        return Variable(self._instances, self._variables[self._symbols.find(name)])

    def __iter__(self) -> Iterator[str]:
        return iter(self._symbols.mangled)

    def __len__(self) -> int:
        return len(self._symbols.mangled)


def _natural(what: str, number: Any) -> int:
    try:
        value = operator.index(number)
    except TypeError:
        raise BadType(f"{what} must be an integer, not {type(number).__name__}") from None
    if value < 0:
        raise BadValue(f"{what} must not be negative, and is {value}")
    return value


def _plain_dtype(dtype: DTypeLike) -> numpy.dtype[Any]:
    try:
        element = numpy.dtype(dtype)
    except TypeError:
        raise BadType(f"{dtype!r} is not a numpy dtype") from None
    if element.hasobject or not element.itemsize or not element.isnative:
        raise BadType(f"a device has no values of dtype {element}", "use one such as numpy.int32")
    return element
