"""The part of `globargs doctor` that describes devices."""

import os
from typing import TYPE_CHECKING

from globargs.support.names import printable

if TYPE_CHECKING:
    import pyopencl as cl

_INSTALL = (
    "Install a driver: mesa-opencl-icd for rusticl (Mesa 26 or later), or pocl-opencl-icd for the "
    "CPU.\nLowering needs none."
)
_ENABLE = "set RUSTICL_ENABLE=radeonsi for an AMD card, or RUSTICL_ENABLE=llvmpipe for the CPU"


def devices() -> str:
    """Each device, what it supports and what to do about it; or else what to install."""
    try:
        import pyopencl as cl
    except (ImportError, OSError) as error:
        return (
            f"pyopencl cannot be loaded ({error}), so devices cannot be listed.\n"
            "Run `pip install pyopencl`. Lowering does not need it."
        )
    try:
        platforms = cl.get_platforms()
    except cl.Error:
        platforms = []
    if not platforms:
        return f"No OpenCL platform.\n{_INSTALL}\nWith rusticl, {_ENABLE}."
    sections = []
    for platform in platforms:
        try:
            sections += [_describe(device) for device in platform.get_devices()] or [
                _no_device(platform.name)
            ]
        except cl.Error:
            sections.append(_no_device(platform.name))
    return "\n\n".join(sections)


def _no_device(platform: str) -> str:
    if platform != "rusticl":
        return f"{printable(platform)}: no device."
    enabled = os.environ.get("RUSTICL_ENABLE")
    state = f"RUSTICL_ENABLE is {enabled!r}" if enabled else "RUSTICL_ENABLE is not set"
    return f"rusticl: no device. {state}; {_ENABLE}."


def _describe(device: "cl.Device") -> str:
    from globargs.runtime.device import (
        max_global_size,
        memory_kinds,
        spirv_versions,
        svm_kind,
        target_of,
    )

    largest, kinds, versions = max_global_size(device), memory_kinds(device), spirv_versions(device)
    if not versions:
        route = "none, since it takes no SPIR-V"
    elif largest:
        route = "none needed; lowered modules run too"
    else:
        route = "globargs wrap or run, lower --target rusticl, or globargs.runtime"
        if kinds == ["buffer"]:
            route += "; but not for programs that store addresses"
    facts = {
        "Program-scope globals": f"yes, up to {largest:,} bytes each" if largest else "no",
        "SVM": svm_kind(device) or "no",
        "Buffer addresses": "yes" if "device_address" in kinds else "no",
        "SPIR-V": ", ".join(versions) or "no",
        "Route": route,
    }
    if versions and (sizes := target_of(device).subgroup_sizes):
        facts["Warps"] = (
            f"{sizes[0]} lanes, whatever a kernel requires; "
            "shuffles and votes need `globargs run`, even after `wrap`"
        )
    title = printable(f"{device.name} ({device.platform.name} {device.driver_version})")
    return "\n".join([title, *(f"  {label + ':':23}{value}" for label, value in facts.items())])
