"""Launching on memory that the host uses in place, as with `hipMallocManaged`."""

import ctypes
from ctypes import c_int32, c_size_t, c_uint32, c_void_p

import pyopencl as cl

from globargs.checks.device import SKIPPED, Job
from globargs.runtime import native

_EXTENSION = "cl_intel_unified_shared_memory"
_ALIGNMENT = 128


def run(queue: cl.CommandQueue, kernel: cl.Kernel, job: Job) -> bytes | str:
    """The host writes before each of two launches, so a copy that is stale either way shows."""
    if _EXTENSION not in queue.device.extensions.split():
        return f"{SKIPPED}: the device cannot share memory with the host"
    platform, size = queue.device.platform.int_ptr, len(job.memory)
    owners = [queue.context.int_ptr, *[queue.device.int_ptr] * (job.managed == "Shared")]
    allocate = ctypes.CFUNCTYPE(
        c_void_p, *[c_void_p] * len(owners), c_void_p, c_size_t, c_uint32, c_void_p
    )(native.extension_address(platform, f"cl{job.managed}MemAllocINTEL"))
    bind = ctypes.CFUNCTYPE(c_int32, c_void_p, c_uint32, c_void_p)(
        native.extension_address(platform, "clSetKernelArgMemPointerINTEL")
    )
    address = allocate(*owners, None, size, _ALIGNMENT, None)
    if not address or bind(kernel.int_ptr, 0, address):
        return "failed to allocate or bind the memory"
    for _ in range(2):
        ctypes.memmove(address, job.memory, size)
        cl.enqueue_nd_range_kernel(queue, kernel, job.grid, job.block).wait()
    return ctypes.string_at(address, size)
