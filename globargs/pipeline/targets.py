"""The drivers that globargs knows. docs/drivers.md has the evidence."""

from collections.abc import Collection, Sequence

from globargs.model.target import Target

# What OpenCL guarantees. More would tie a cached module to one device.
_ARG_BYTES = 1024
# Beyond this, radeonsi runs out of scalar registers to hold them.
_AMD_POINTERS = 32

RUSTICL = Target(
    "rusticl",
    max_global_size=0,
    is_mesa=True,
    has_float_atomics=False,
    has_untyped_pointers=False,
    loads_eagerly=True,
    rounds_local_addresses=True,
    has_scalar_loads=True,
    most_pointers=_AMD_POINTERS,
)
"""Any of rusticl's devices, for when the device is not known."""

RADEONSI = RUSTICL._replace(
    pointer_size=8, has_untyped_pointers=True, loads_eagerly=False, rounds_local_addresses=False
)


def of_device(
    platform: str,
    name: str,
    *,
    pointer_size: int,
    max_global_size: int,
    max_arg_bytes: int,
    local_memory: int,
    extensions: Collection[str],
    subgroup_size: int,
) -> Target:
    """The keywords are what the device reports. `subgroup_size` is its preferred multiple."""
    target = Target(
        platform, pointer_size, max_global_size, min(max_arg_bytes, _ARG_BYTES), local_memory
    )
    if platform != "rusticl":
        return target
    is_llvmpipe = name.startswith("llvmpipe")
    is_radeonsi = "radeonsi" in name
    return target._replace(
        is_mesa=True,
        has_float_atomics=is_llvmpipe or "cl_ext_float_atomics" in extensions,
        has_untyped_pointers=not is_llvmpipe,
        loads_eagerly=is_llvmpipe,
        rounds_local_addresses=is_llvmpipe,
        has_scalar_loads=is_radeonsi,
        most_pointers=_AMD_POINTERS if is_radeonsi else None,
        subgroup_sizes=(subgroup_size,) if is_llvmpipe else (),
    )


def common(several: Sequence[Target]) -> Target:
    """What one module must be like to run on all of them."""
    return several[0]._replace(
        max_arg_bytes=min(target.max_arg_bytes for target in several),
        local_memory=min(target.local_memory for target in several),
        has_float_atomics=all(target.has_float_atomics for target in several),
        has_untyped_pointers=all(target.has_untyped_pointers for target in several),
        loads_eagerly=any(target.loads_eagerly for target in several),
        rounds_local_addresses=any(target.rounds_local_addresses for target in several),
        subgroup_sizes=max(target.subgroup_sizes for target in several),
    )
