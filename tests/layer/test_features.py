"""OpenCL C that rusticl's front end refuses, and that runs with our repairs."""

import pytest

pytestmark = pytest.mark.drivers("llvmpipe")

WIDE = "#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable\n"
# Each kernel is launched twice on one `long`, which starts with any value.
JOBS = [
    (
        "",
        WIDE
        + """kernel void k(global long *o) {
            *o = -1; atom_add(o, 3L << 32); atom_max(o, -5L); atom_inc((global int *)o + 1);
        }""",
        (3 << 32) + (1 << 32) - 1,
    ),
    (
        "",
        """kernel void k(global long *o) {
        #ifdef cl_khr_int64_extended_atomics
            *o = 1;
        #endif
        }""",
        1,
    ),
    (
        "-cl-std=CL3.0",
        """global atomic_long wide = ATOMIC_VAR_INIT(1L << 40);
        kernel void k(global long *o) {
            local atomic_uint narrow;
            atomic_store(&narrow, 5);
            atomic_fetch_min_explicit(&wide, -7, memory_order_seq_cst, memory_scope_all_devices);
            atomic_fetch_max_explicit(&narrow, 6, memory_order_acq_rel, memory_scope_work_group);
            local atomic_ulong huge;
            atomic_init(&huge, ~0UL), atomic_fetch_min(&huge, 9);
            atomic_fetch_max_explicit(&huge, -7, memory_order_relaxed);
            long wanted = atomic_load(&huge);
            atomic_compare_exchange_strong(&wide, &wanted, 1L << 41);
            *o = atomic_load(&wide) + atomic_load(&narrow) + __OPENCL_C_VERSION__;
        }""",
        (1 << 41) + 306,
    ),
    (
        "-cl-std=CL3.0",
        """global int repaired = 7;
        kernel void k(global long *o) {
            uint wanted = 5;
            *o = wanted;
            atomic_compare_exchange_strong_explicit((global atomic_uint *)o, &wanted, repaired,
                memory_order_relaxed, memory_order_relaxed, memory_scope_device);
        }""",
        7,
    ),
    (
        "-cl-std=CL3.0 -Werror",
        """kernel void k(global long *o) {
            local atomic_float near;
            local atomic_double wide;
            global atomic_float *far = (global atomic_float *)o;
            atomic_init(far, 1.5f), atomic_init(&near, 8), atomic_init(&wide, 1e12);
            atomic_fetch_add_explicit(far, 2.f, memory_order_relaxed, memory_scope_device);
            atomic_fetch_sub(&near, atomic_fetch_max(far, 40.f));
            atomic_fetch_min_explicit(far, 30.f, memory_order_release);
            atomic_fetch_add(&wide, 0.5);
            *o = 2 * (atomic_load(far) + atomic_load(&near) + atomic_load(&wide));
        }""",
        2 * 10**12 + 70,
    ),
    (
        "-cl-std=CL3.0",
        """int read(int *p) { return *p + 100 * !!to_local(p); }
        kernel void k(global long *o) {
            local int tile;
            int own = 2;
            tile = 30;
            *o = work_group_reduce_add(read(&own) + read(get_local_id(0) ? &own : (int *)&tile));
        }""",
        132,
    ),
]


def test_atomics_and_generic_pointers(layer):
    jobs = [{"code": code, "options": options} for options, code, _ in JOBS]
    report = layer.python(*jobs, RUSTICL_FEATURES="fp64")
    assert report.values == [[value, value] for _, _, value in JOBS]


def test_the_real_error_is_reported_first(layer):
    (log,) = layer.python(f"{JOBS[-1][1]}\nint broken = missing;").values
    first = next(line for line in log.splitlines() if " error: " in line)
    assert ":8:14: error: use of undeclared identifier 'missing'" in first
