"""What a device can do, and so which kind of memory holds its globals."""

from typing import Any, Literal, get_args

import pyopencl as cl

from globargs.model.target import Target
from globargs.pipeline import targets
from globargs.support.errors import Error

MemoryKind = Literal["svm", "device_address", "buffer"]
MEMORY_KINDS: tuple[MemoryKind, ...] = get_args(MemoryKind)
ADDRESS_EXTENSION = "cl_ext_buffer_device_address"


def target_of(device: cl.Device) -> Target:
    if not spirv_versions(device):
        raise Error(
            f"the driver of {device.name} does not take SPIR-V",
            "`globargs doctor` lists the devices that do",
        )
    return targets.of_device(
        device.platform.name,
        device.name,
        pointer_size=device.address_bits // 8,
        max_global_size=max_global_size(device),
        max_arg_bytes=device.max_parameter_size,
        local_memory=device.local_mem_size,
        extensions=device.extensions.split(),
        subgroup_size=int(_query(device, "preferred_work_group_size_multiple") or 0),
    )


def max_global_size(device: cl.Device) -> int:
    """0 if it has no program-scope globals."""
    return int(_query(device, "max_global_variable_size") or 0)


def spirv_versions(device: cl.Device) -> list[str]:
    words = str(_query(device, "il_version") or "").split()
    return sorted(word.removeprefix("SPIR-V_") for word in words if word.startswith("SPIR-V_"))


def svm_kind(device: cl.Device) -> str | None:
    flags = _query(device, "svm_capabilities") or 0
    if flags & cl.device_svm_capabilities.FINE_GRAIN_BUFFER:
        return "fine-grain"
    return "coarse-grain" if flags & cl.device_svm_capabilities.COARSE_GRAIN_BUFFER else None


def memory_kinds(device: cl.Device) -> list[MemoryKind]:
    """Those that it has, best first."""
    present = (svm_kind(device), ADDRESS_EXTENSION in device.extensions.split(), True)
    return [kind for kind, has in zip(MEMORY_KINDS, present, strict=True) if has]


def choose_memory(device: cl.Device, wanted: MemoryKind | None) -> MemoryKind:
    kinds = memory_kinds(device)
    if wanted is not None and wanted not in kinds:
        raise Error(f"{device.name} cannot do memory={wanted!r}", f"use memory={kinds[0]!r}")
    return wanted or kinds[0]


def _query(device: cl.Device, name: str) -> Any:
    """None where the driver is older than the question."""
    try:
        return getattr(device, name)
    except (cl.Error, AttributeError):
        return None
