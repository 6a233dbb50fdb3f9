"""A kernel that takes the user's arguments only."""

import struct
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy
import pyopencl as cl
from numpy import generic

from globargs.runtime.errors import BadType, BadValue
from globargs.runtime.instance import Instances
from globargs.runtime.ordering import Command
from globargs.runtime.recorded import Snapshot
from globargs.support import names
from globargs.support.errors import Error

Size = tuple[int, ...]

# Its stub wants keywords, which are slow.
_enqueue: Callable[..., cl.Event] = cl.enqueue_nd_range_kernel
# `set_arg` tries each kind of memory object first, which takes longer than a whole launch.
set_bytes = getattr(cl.Kernel, "_set_arg_buf", cl.Kernel.set_arg)


class Kernel:
    """Called like a `pyopencl.Kernel`, from any thread."""

    def __init__(self, instances: Instances, name: str) -> None:
        first = instances.all[0]
        self._instances = instances
        self._lock = instances.lock
        self._name = name
        self._count = len(first.parameters[name])
        self._converters: Sequence[Callable[[Any], Any] | None] | None = None
        self._handles = [instance.kernel(name) for instance in instances.all]
        # These three follow the queue of the latest launch.
        self._queue: cl.CommandQueue | None = None
        self._handle = self._handles[0]
        self._order = first.order

    @property
    def function_name(self) -> str:
        return self._name

    @property
    def num_args(self) -> int:
        return self._count

    @property
    def context(self) -> cl.Context:
        return self._instances.context

    def __repr__(self) -> str:
        return f"<kernel {names.show(self._name)}>"

    def __call__(
        self,
        queue: cl.CommandQueue,
        global_size: Size,
        local_size: Size | None,
        *args: Any,
        global_offset: Size | None = None,
        wait_for: Iterable[cl.Event] | None = None,
        g_times_l: bool = False,
        allow_empty_ndrange: bool = False,
    ) -> cl.Event:
        # Every launch comes this way, so the usual case calls no Python function, and takes
        # the lock by hand, which costs half as much as `with`.
        lock = self._lock
        try:
            lock.acquire()
            if queue is not self._queue:
                self._select(queue)
            if self._converters or len(args) != self._count:
                args = self._converted(args)
            handle = self._handle
            index = 0
            try:
                for value in args:
                    if isinstance(value, generic):
                        set_bytes(handle, index, value)
                    else:
                        handle.set_arg(index, value)
                    index += 1
            except cl.Error as error:
                raise self._rejected(index, args[index], error) from error
            order = self._order
            if queue is order.settled:
                event = order.latest = _enqueue(
                    queue,
                    handle,
                    global_size,
                    local_size,
                    global_offset,
                    wait_for,
                    g_times_l,
                    allow_empty_ndrange,
                )
                return event
            return self.enqueue(
                queue,
                global_size,
                local_size,
                global_offset,
                wait_for,
                g_times_l,
                allow_empty_ndrange,
            )
        finally:
            lock.release()

    def enqueue(
        self,
        queue: cl.CommandQueue,
        global_size: Size,
        local_size: Size | None,
        global_offset: Size | None = None,
        wait_for: Iterable[cl.Event] | None = None,
        g_times_l: bool = False,
        allow_empty_ndrange: bool = False,
    ) -> cl.Event:
        """Launches with the arguments already set, as `pyopencl.enqueue_nd_range_kernel` does."""

        def command(queue: cl.CommandQueue, after: Sequence[cl.Event]) -> cl.Event:
            shape = (global_size, local_size, global_offset)
            handle = self._handle_for(queue, local_size)
            return _enqueue(queue, handle, *shape, after, g_times_l, allow_empty_ndrange)

        with self._lock:
            if queue is not self._queue:
                self._select(queue)
            return self._launch(queue, wait_for, command)

    def set_arg(self, index: int, value: Any) -> None:
        self._check_index(index)
        with self._lock:
            try:
                for handle in self._handles:
                    (set_bytes if isinstance(value, generic) else cl.Kernel.set_arg)(
                        handle, index, value
                    )
            except cl.Error as error:
                raise self._rejected(index, value, error) from error

    def set_args(self, *args: Any) -> None:
        with self._lock:
            for index, value in enumerate(self._converted(args)):
                self.set_arg(index, value)

    def set_scalar_arg_dtypes(self, dtypes: Iterable[Any]) -> None:
        """Lets calls pass Python numbers. None stands for an argument that is not a scalar."""
        converters = [_converter(dtype) for dtype in dtypes]
        self._check_count(len(converters), "dtypes")
        self._converters = converters

    def get_info(self, param: int) -> Any:
        if param == cl.kernel_info.NUM_ARGS:
            return self._count
        if param == cl.kernel_info.PROGRAM:
            raise BadValue("the driver's program is private", "keep the globargs Program instead")
        return self._handles[0].get_info(param)  # type: ignore[arg-type]

    def get_arg_info(self, index: int, param: Any) -> Any:
        self._check_index(index)
        return self._handles[0].get_arg_info(index, param)

    def get_work_group_info(self, param: int, device: cl.Device) -> Any:
        return self._instances.of(device).kernel(self._name).get_work_group_info(param, device)

    def get_sub_group_info(self, device: cl.Device, param: int, input_value: Any = None) -> Any:
        handle = self._instances.of(device).kernel(self._name)
        return handle.get_sub_group_info(device, param, input_value)

    def snapshot(self, queue: cl.CommandQueue) -> Snapshot:
        """What the latest launch on the queue's device received, beside what the host bound."""
        raise Error(
            f"{names.show(self._name)} does not record its arguments",
            "pass snap=True to Program, or run `globargs lower --snap`",
        )

    def _launch(
        self, queue: cl.CommandQueue, wait_for: Iterable[cl.Event] | None, command: Command
    ) -> cl.Event:
        return self._order.launch(queue, wait_for, command)

    def _handle_for(self, queue: cl.CommandQueue, local_size: Size | None) -> cl.Kernel:
        return self._handle

    def _select(self, queue: cl.CommandQueue) -> None:
        instance = self._instances.on(queue)
        self._queue, self._handle, self._order = queue, instance.kernel(self._name), instance.order

    def _converted(self, args: tuple[Any, ...]) -> tuple[Any, ...]:
        self._check_count(len(args), "arguments")
        if not self._converters:
            return args
        values = list(args)
        for index, convert in enumerate(self._converters):
            if convert:
                try:
                    values[index] = convert(args[index])
                except (struct.error, OverflowError, TypeError, ValueError) as error:
                    raise self._rejected(index, args[index], error) from None
        return tuple(values)

    def _check_count(self, count: int, what: str) -> None:
        if count != self._count:
            takes = "1 argument" if self._count == 1 else f"{self._count} arguments"
            raise BadType(f"{names.show(self._name)} takes {takes}, and got {count} {what}")

    def _check_index(self, index: int) -> None:
        if index not in range(self._count):
            raise BadValue(
                f"{names.show(self._name)} has no argument {index!r}", f"it takes {self._count}"
            )

    def _rejected(self, index: int, value: Any, error: Exception) -> Error:
        is_number = type(value) in (int, float, bool) and isinstance(error, cl.Error)
        remedy = "give it a size, as numpy.int32(1) has, or call set_scalar_arg_dtypes"
        return BadType(
            f"argument {index} of {names.show(self._name)} cannot be this "
            f"{type(value).__name__} ({error})",
            remedy if is_number else "",
        )


def _converter(dtype: Any) -> Callable[[Any], Any] | None:
    if dtype is None:
        return None
    try:
        scalar = numpy.dtype(dtype)
    except TypeError:
        raise BadType(f"{dtype!r} is not a numpy dtype") from None
    if scalar.char in "bBhHiIlLqQefd":
        # numpy would cut 1.5 down to 1, and take None for NaN.
        pack = struct.Struct(scalar.char).pack
        return lambda value: numpy.void(pack(value))
    return None if scalar.kind == "V" else scalar.type
