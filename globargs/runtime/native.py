"""The OpenCL calls that pyopencl lacks, made through the loader that pyopencl itself uses."""

import ctypes
from collections.abc import Sequence
from ctypes import c_int32, c_size_t, c_uint32, c_uint64, c_void_p
from functools import cache
from typing import Any

import pyopencl as cl

from globargs.runtime.device import ADDRESS_EXTENSION, MemoryKind, memory_kinds
from globargs.support.errors import Error

_SVM_POINTERS = 0x11B6
_DEVICE_POINTERS = 0x5002
_MEM_DEVICE_PRIVATE_ADDRESS = 0x5000
_MEM_DEVICE_ADDRESS = 0x5001


def addressable_buffer(context: cl.Context, size: int) -> tuple[cl.Buffer, list[int]]:
    """A buffer that never moves, and its address on each of the context's devices."""
    if not any("device_address" in memory_kinds(device) for device in context.devices):
        raise Error(f"no device of this context has {ADDRESS_EXTENSION}", "use SVM")
    create = _function(
        "clCreateBufferWithProperties",
        c_void_p,
        *(c_void_p,) * 2,
        c_uint64,
        c_size_t,
        *(c_void_p,) * 2,
    )
    properties = (c_uint64 * 3)(_MEM_DEVICE_PRIVATE_ADDRESS, 1, 0)
    status = c_int32()
    flags = cl.mem_flags.READ_WRITE
    handle = create(context.int_ptr, properties, flags, size, None, ctypes.byref(status))
    _check(status.value, f"allocate {size:,} bytes")
    buffer: Any = cl.Buffer.from_int_ptr(handle, retain=False)
    return buffer, buffer_addresses(buffer)


def buffer_addresses(buffer: cl.MemoryObjectHolder) -> list[int]:
    """By device of its context. Empty for an ordinary buffer, which may move."""
    query = _function("clGetMemObjectInfo", c_int32, c_void_p, c_uint32, c_size_t, *(c_void_p,) * 2)
    addresses = (c_uint64 * len(buffer.context.devices))()
    failed = query(buffer.int_ptr, _MEM_DEVICE_ADDRESS, ctypes.sizeof(addresses), addresses, None)
    return [] if failed or not any(addresses) else list(addresses)


def buffer_address(buffer: cl.MemoryObjectHolder, device: cl.Device) -> int | None:
    addresses = buffer_addresses(buffer)
    return addresses[buffer.context.devices.index(device)] if addresses else None


def set_device_pointer(device: cl.Device, kernel: cl.Kernel, index: int, address: int) -> None:
    status = _pointer_setter(device.platform.int_ptr)(kernel.int_ptr, index, address)
    _check(status, "bind a global")


def declare_resident(kernel: cl.Kernel, kind: MemoryKind, addresses: Sequence[int]) -> None:
    """Replaces the kernel's list of that kind of memory. rusticl refuses an empty one."""
    declare = _function("clSetKernelExecInfo", c_int32, c_void_p, c_uint32, c_size_t, c_void_p)
    name, element = (_SVM_POINTERS, c_void_p) if kind == "svm" else (_DEVICE_POINTERS, c_uint64)
    array = (element * len(addresses))(*addresses)
    _check(declare(kernel.int_ptr, name, ctypes.sizeof(array), array), "make memory resident")


def extension_address(platform: int, name: str) -> Any:
    find = _function(
        "clGetExtensionFunctionAddressForPlatform", c_void_p, c_void_p, ctypes.c_char_p
    )
    return find(platform, name.encode())


@cache
def _pointer_setter(platform: int) -> Any:
    address = extension_address(platform, "clSetKernelArgDevicePointerEXT")
    if not address:
        raise Error(f"the driver lists {ADDRESS_EXTENSION} but lacks it", "use memory='buffer'")
    return ctypes.CFUNCTYPE(c_int32, c_void_p, c_uint32, c_uint64)(address)


@cache
def _function(name: str, result: Any, *parameters: Any) -> Any:
    try:
        return ctypes.CFUNCTYPE(result, *parameters)((name, ctypes.CDLL(cl._cl.__file__)))
    except AttributeError:
        raise Error(f"the OpenCL loader has no {name}", "upgrade ocl-icd or pyopencl") from None


def _check(status: int, action: str) -> None:
    if status:
        raise Error(f"the driver could not {action} (OpenCL error {status})")
