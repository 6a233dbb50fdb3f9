"""What OpenCL C can use with our repairs, although rusticl's front end has it turned off.

That is atomics on 64 bits and on floats, C11's orders and scopes, generic pointers, and the
functions of a work-group. Version 2.0 has the last three built in, so 3.0 is compiled as that.
"""

from collections.abc import Collection

WIDE_ATOMICS = ("cl_khr_int64_base_atomics", "cl_khr_int64_extended_atomics")
# clang makes up its atomic types before it reads a line, so plain ones have to do.
_WIDE_TYPES = {
    **dict.fromkeys(("atomic_long", "atomic_intptr_t", "atomic_ptrdiff_t"), "long"),
    **dict.fromkeys(("atomic_ulong", "atomic_uintptr_t", "atomic_size_t"), "ulong"),
    "atomic_double": "double",
}
_FEATURE_OF = {
    "cl_khr_fp64": "__opencl_c_fp64",
    "cl_khr_3d_image_writes": "__opencl_c_3d_image_writes",
    "cl_khr_subgroup_extended_types": "__opencl_c_subgroups",
}
_AS_VERSION_3 = """
#undef __OPENCL_C_VERSION__
#define __OPENCL_C_VERSION__ 300
#define memory_scope_all_devices memory_scope_all_svm_devices
#undef __opencl_c_pipes
#undef __opencl_c_device_enqueue
"""
# The driver does not let its translator write float atomics, so these are loops. So are the
# extremes of a plain `ulong`, which it would take for signed. `enable_if` outranks the built-in.
_LOOPS = r"""
#include <opencl-c.h>
#define __FETCH(T, NAME, ...) static inline __attribute__((overloadable, enable_if(1, ""))) \
    T atomic_fetch_##NAME(volatile atomic_##T *__place, T __value __VA_ARGS__)
#define __WITH_ORDER , memory_order __order
#define __OPERATION(T, BITS, NAME, RESULT) \
    __FETCH(T, NAME##_explicit, __WITH_ORDER, memory_scope __scope) { \
        volatile atomic_##BITS *__bits = (volatile atomic_##BITS *)__place; \
        BITS __seen = *(volatile BITS *)__place; \
        if (__order != memory_order_relaxed) __FENCE; \
        T __old; \
        do __old = as_##T(__seen); \
        while (!atomic_compare_exchange_strong_explicit(__bits, &__seen, as_##BITS(RESULT), \
            memory_order_relaxed, memory_order_relaxed, memory_scope_device)); \
        if (__order != memory_order_relaxed) __FENCE; \
        return __old; \
    } \
    __FETCH(T, NAME##_explicit, __WITH_ORDER) { \
        return atomic_fetch_##NAME##_explicit(__place, __value, __order, memory_scope_device); \
    } \
    __FETCH(T, NAME, ) { \
        return atomic_fetch_##NAME##_explicit(__place, __value, memory_order_seq_cst); \
    }
#define __FENCE atomic_work_item_fence( \
    CLK_GLOBAL_MEM_FENCE | CLK_LOCAL_MEM_FENCE, memory_order_acq_rel, memory_scope_device)
#define __OPERATIONS(T, BITS) \
    __OPERATION(T, BITS, add, __old + __value) __OPERATION(T, BITS, min, fmin(__old, __value)) \
    __OPERATION(T, BITS, sub, __old - __value) __OPERATION(T, BITS, max, fmax(__old, __value))
__OPERATION(ulong, ulong, min, min(__old, __value))
__OPERATION(ulong, ulong, max, max(__old, __value))
__OPERATIONS(float, uint)
#ifdef cl_khr_fp64
__OPERATIONS(double, ulong)
#endif
#undef __FETCH
#undef __WITH_ORDER
#undef __OPERATION
#undef __OPERATIONS
#undef __FENCE
"""


def options(version: str, extensions: Collection[str]) -> str:
    """To follow the program's own."""
    words = [f"-D{name}=1" for name in WIDE_ATOMICS]
    if not version.startswith("CL1."):
        words += [f"-D{name}={held}" for name, held in _WIDE_TYPES.items()]
    if version == "CL3.0":
        words += [f"-D{_FEATURE_OF[name]}=1" for name in extensions if name in _FEATURE_OF]
        words.append("-cl-std=CL2.0")
    return "".join(f" {word}" for word in words)


def prelude(version: str) -> bytes:
    """To stand before the source."""
    lines = [f"#pragma OPENCL EXTENSION {name} : begin\n" for name in WIDE_ATOMICS]
    if not version.startswith("CL1."):
        lines.append(_LOOPS)
    if version == "CL3.0":
        lines.append(_AS_VERSION_3)
    return "".join(lines).encode()
