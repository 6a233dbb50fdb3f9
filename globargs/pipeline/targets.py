"""The drivers that globargs knows. docs/drivers.md has the evidence."""

import re
from collections.abc import Collection, Sequence

from globargs.model.quirks import Quirk
from globargs.model.target import Target

# What OpenCL guarantees. More would tie a cached module to one device.
_ARG_BYTES = 1024
# Beyond this, radeonsi runs out of scalar registers to hold them.
_AMD_POINTERS = 32
# From RDNA 3 on, chips have an instruction to add floats atomically, which rusticl does not report.
_ADDS_FLOATS = r"radeonsi, (navi3\d|phoenix2?|strix\w+|krackan1|gfx1153|gfx120[01]), ACO"
_ONLY_ON = {
    "llvmpipe": {
        Quirk.LOADS_EAGERLY,
        Quirk.ROUNDS_LOCAL_ADDRESSES,
        Quirk.SHALLOW_INLINING,
        Quirk.UNFUSED_FMA,
        Quirk.MISROUNDS_DOUBLES,
        Quirk.NO_QUADS,
    },
    "radeonsi": {
        Quirk.SLOW_GLOBAL_READS,
        Quirk.LONG_OFFSETS,
        Quirk.NO_NARROW_ATOMICS,
        Quirk.WIDE_WAVES,
        Quirk.STALE_PRINTS,
        Quirk.RECYCLES_SVM,
        Quirk.ESTIMATES_DIVISION,
    },
}


def of_device(
    platform: str,
    name: str,
    *,
    pointer_size: int,
    max_global_size: int = 0,
    max_arg_bytes: int = _ARG_BYTES,
    local_memory: int = 32768,
    extensions: Collection[str] = (),
    subgroup_size: int = 0,
) -> Target:
    """The one place that judges a device. `subgroup_size` is its preferred work-group multiple."""
    target = Target(
        platform, pointer_size, max_global_size, min(max_arg_bytes, _ARG_BYTES), local_memory
    )
    if platform != "rusticl":
        return target
    # zink's name holds that of its Vulkan device, which may be llvmpipe.
    kind = "llvmpipe" if name.startswith("llvmpipe") else "radeonsi" if "radeonsi" in name else ""
    quirks = set(Quirk).difference(*(own for other, own in _ONLY_ON.items() if other != kind))
    if kind != "llvmpipe" and "cl_ext_float_atomics" in extensions:
        quirks.remove(Quirk.NO_FLOAT_ATOMICS)
    if kind == "radeonsi":
        target = target._replace(float_sums="native" if re.search(_ADDS_FLOATS, name) else "wave")
    return target._replace(
        quirks=frozenset(quirks),
        most_pointers=_AMD_POINTERS if kind == "radeonsi" else None,
        subgroup_sizes=(subgroup_size,) if kind == "llvmpipe" else (),
    )


def common(several: Sequence[Target]) -> Target:
    """What one module must be like to run on all of them."""
    return several[0]._replace(
        max_arg_bytes=min(target.max_arg_bytes for target in several),
        local_memory=min(target.local_memory for target in several),
        quirks=frozenset(quirk for target in several for quirk in target.quirks),
        subgroup_sizes=max(target.subgroup_sizes for target in several),
        float_sums=min((t.float_sums for t in several), key=("loop", "wave", "native").index),
    )


RADEONSI = of_device("rusticl", "radeonsi", pointer_size=8)
RUSTICL = RADEONSI._replace(pointer_size=None, quirks=frozenset(Quirk), float_sums="loop")
"""Any of rusticl's devices, for when the device is not known."""
