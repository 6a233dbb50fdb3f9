"""Work-groups that the device allows, and that radeonsi gives only a kernel that requires them."""

import math
from typing import Any

import pyopencl as cl
from numpy import generic

from globargs.model.quirks import Quirk
from globargs.runtime.instance import Instance, Instances
from globargs.runtime.kernel import Kernel, Size, set_bytes


def limit(instance: Instance, name: str) -> float:
    """The work-items beyond which a launch needs a variant. Infinite if none would help."""
    device, ask = instance.device, instance.kernel(name).get_work_group_info
    if Quirk.NARROW_BLOCKS not in instance.quirks:
        return math.inf
    largest: int = ask(cl.kernel_work_group_info.WORK_GROUP_SIZE, device)
    is_required = any(ask(cl.kernel_work_group_info.COMPILE_WORK_GROUP_SIZE, device))
    return math.inf if is_required or largest >= device.max_work_group_size else largest


class WideningKernel(Kernel):
    """Keeps its arguments, to give them to a variant."""

    def __init__(self, instances: Instances, name: str) -> None:
        super().__init__(instances, name)
        self._limits = {instance: limit(instance, name) for instance in instances.all}
        self._arguments: dict[int, Any] = {}

    def __call__(
        self,
        queue: cl.CommandQueue,
        global_size: Size,
        local_size: Size | None,
        *args: Any,
        **options: Any,
    ) -> cl.Event:
        with self._lock:
            self.set_args(*args)
            return self.enqueue(queue, global_size, local_size, **options)

    def set_arg(self, index: int, value: Any) -> None:
        with self._lock:
            super().set_arg(index, value)
            self._arguments[index] = value

    def _handle_for(self, queue: cl.CommandQueue, local_size: Size | None) -> cl.Kernel:
        instance, items = self._instances.on(queue), math.prod(local_size or ())
        if not local_size or not self._limits[instance] < items <= queue.device.max_work_group_size:
            return self._handle
        variant = instance.kernel(self._name, (*local_size, 1, 1)[:3])
        for index, value in self._arguments.items():
            (set_bytes if isinstance(value, generic) else cl.Kernel.set_arg)(variant, index, value)
        return variant
