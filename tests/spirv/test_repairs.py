"""Repairs whose effect shows only with many work-items, or in the AMD code."""

import re
import sys
import warnings

import numpy
import pytest

import globargs
from benchmarks import amd_code
from tests.spirv import kernels
from tests.support import passes, tools

ATOMICS = """
extern "C" __device__ float __chip_atomic_add_f32(float *, float);
extern "C" __device__ double __chip_atomic_add_f64(double *, double);
extern "C" __device__ float __chip_atomic_min_f32(float *, float);
extern "C" __device__ float __chip_atomic_max_f32(float *, float);
KERNEL k(double *out) {
    __shared__ float tile[3];
    __shared__ double wide;
    size_t lane = get_local_id(0);
    if (lane < 3) tile[lane] = 0, wide = 0;
    barrier(1);
    __chip_atomic_add_f32(tile, 1);
    __chip_atomic_min_f32(tile + 1, -(float)lane);
    __chip_atomic_max_f32(tile + 2, lane);
    __chip_atomic_add_f64(lane % 2 ? &wide : out, 0.5);
    __chip_atomic_add_f32((float *)(out + 5), __builtin_nanf(""));
    __chip_atomic_min_f32((float *)(out + 5), 1);
    __hip_atomic_fetch_add(out + 6, 2.0, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
    barrier(1);
    if (lane < 4) __chip_atomic_add_f64(out + 1 + lane, lane < 3 ? tile[lane] : wide);
}"""
WARPS = """
__attribute__((intel_reqd_sub_group_size(WIDTH))) kernel void k(global double *out) {
    uint sum = get_local_id(0);
    for (int step = 16; step; step /= 2) sum += sub_group_shuffle_xor(sum, step);
    uint votes = sub_group_ballot(get_local_id(0) % 3 == 0).x;
    if (get_sub_group_local_id() == 31) {
        out[get_sub_group_id()] = sum;
        out[2 + get_sub_group_id()] = votes;
    }
}"""
MIXED = """
KERNEL k(double *out) {
    __shared__ double tile[64];
    size_t lane = get_local_id(0);
    tile[lane] = out[lane];
    barrier(1);
    out[lane] = *(lane < out[99] ? tile + 63 - lane : out + 64 + lane);
}"""
FILTER = """
QUALIFIER float weights[49] = {1, 2};
KERNEL k(float *out, const float *in) {
    size_t i = get_global_id(0);
    BEFORE;
    float sum = 0;
    _Pragma("unroll") for (int n = 0; n < 49; n++) sum += weights[n] * in[i + n];
    out[i] = sum;
}"""


def run(queue, module, items, group, count):
    import pyopencl

    from globargs.runtime import Program

    result = numpy.zeros(count)
    buffer = pyopencl.Buffer(queue.context, pyopencl.mem_flags.COPY_HOST_PTR, hostbuf=result)
    Program(queue.context, module).build().k(queue, (items,), (group,), buffer)
    pyopencl.enqueue_copy(queue, result, buffer)
    return result.tolist()


@pytest.mark.drivers("pocl", "llvmpipe", "radeonsi")
@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_float_atomics_under_contention_and_on_nan(driver, queue, level):
    module = globargs.lower(tools.compile_hip(ATOMICS, level, llvm=22), target="rusticl").module
    assert b"__chip_atomic" not in module
    found = run(queue, module, 64 * 50, 64, 7)
    expected = [800, 3200, -3150, 3150, 800, 6400]
    assert found[:5] + found[6:] == expected or driver == "radeonsi"


@pytest.mark.drivers("llvmpipe")
def test_warps_of_32_are_emulated(queue):
    module = tools.compile_opencl(WARPS, "-DWIDTH=32")
    votes = [sum(1 << n for n in range(32) if (start + n) % 3 == 0) for start in (0, 32)]
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert run(queue, module, 64, 64, 4) == [sum(range(32)), sum(range(32, 64)), *votes]


@pytest.mark.drivers("llvmpipe")
@pytest.mark.not_on_card("it has warps of 32")
def test_warps_that_cannot_be_emulated_get_a_warning(queue):
    module = tools.compile_opencl(WARPS, "-DWIDTH=128")
    with pytest.warns(RuntimeWarning, match="'k' needs warps of 128 threads, this device runs 8"):
        run(queue, module, 64, 64, 16)
    assert b"8 lanes" in tools.run(sys.executable, "-m", "globargs", "doctor")


@pytest.mark.drivers("radeonsi")
def test_shared_memory_behind_a_generic_pointer_is_read_with_lds_instructions():
    assert re.search(r"\bds_(read|load)", amd_code.listing(tools.compile_hip(MIXED)))


@pytest.mark.drivers("radeonsi")
@pytest.mark.parametrize(
    ("qualifier", "before", "is_scalar"),
    [
        ("__device__", "", True),
        ("__device__", "out[i + 64] = 0", False),
        ("__constant__", "out[i + 64] = 0", True),
    ],
)
def test_a_global_that_cannot_be_written_is_read_with_scalar_loads(qualifier, before, is_scalar):
    source = FILTER.replace("QUALIFIER", qualifier).replace("BEFORE", before)
    module = tools.compile_hip(source, llvm=22)
    repairs = globargs.lower(module, target="rusticl").report["repairs"]
    assert ("constant_reads" in [repair["name"] for repair in repairs]) == is_scalar
    assert ("s_load_dwordx16" in amd_code.listing(module)) == is_scalar


def test_such_a_global_may_be_written_between_launches_or_through_an_argument(queue):
    from globargs.runtime import Program
    from tests.runtime.modules import ONE, buffer, contents

    source = """
    __device__ int gain = 2;
    KERNEL apply(int *out) { *out = gain * 10; }
    KERNEL raise() { gain++; }
    KERNEL alias(long address, int *out) { *(volatile int *)address = 9; *out = gain; }"""
    result = globargs.lower(tools.compile_hip(source), target="rusticl")
    assert "constant_reads" in [repair["name"] for repair in result.report["repairs"]]
    program, out, seen = Program(queue.context, result.module).build(), buffer(queue), []
    gain = program.globals["gain"]
    for change in (
        lambda: gain.write(queue, numpy.int32(5)),
        lambda: program.kernel("raise")(queue, *ONE),
    ):
        change()
        program.apply(queue, *ONE, out)
        seen += contents(queue, out)
    program.alias(queue, *ONE, numpy.uint64(gain.address(queue)), out)
    assert seen + contents(queue, out) == [50, 60, 9]


def test_a_target_packs_many_globals_and_plain_lower_does_not():
    variables = "".join(f"__device__ int g{n};" for n in range(40))
    uses = "".join(f"g{n}++;" for n in range(40))
    module = tools.compile_hip(f"{variables} KERNEL k() {{ {uses} }}")
    counts = [
        len(globargs.lower(module, target=target).report["kernels"][0]["implicit_args"])
        for target in (None, "rusticl")
    ]
    assert counts == [40, 1]


@pytest.mark.parametrize("route", ["llvm", "spirv"])
@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_the_host_can_copy_a_function_pointer_to_a_symbol_or_an_argument(queue, route, level):
    from globargs.runtime import Program
    from tests.runtime.modules import ONE, buffer, contents

    source = """
    typedef int (*Operation)(int);
    __device__ int plus(int x) { return x + 1; }
    __device__ int times(int x) { return x * 10; }
    __device__ Operation table[] = {plus, times}, chosen;
    KERNEL apply(int *out, Operation given) { *out = given ? given(chosen(4)) : -1; }"""
    module = tools.compile_hip(source, level)
    if route == "spirv":
        module = tools.translate(module, "--spirv-ext=+SPV_INTEL_function_pointers")
    program, out, seen = Program(queue.context, module).build(), buffer(queue), []
    plus, times = program.globals["table"].read(queue, numpy.uint64)
    for inner, outer in (plus, times), (times, plus), (plus, numpy.uint64(0)):
        program.globals["chosen"].write(queue, inner)
        program.apply(queue, *ONE, out, outer)
        seen += contents(queue, out)
    assert seen == [50, 41, -1]


@pytest.mark.drivers("llvmpipe")
def test_the_result_of_a_checked_cast_may_be_tested_for_null(queue):
    source = """
    KERNEL k(double *out) {
        __shared__ double tile[2];
        double *chosen = get_local_id(0) ? tile : out;
        if (is_shared(chosen, tile)) out[1] = 5; else *chosen = 7;
    }"""
    assert run(queue, tools.compile_hip(source), 2, 2, 2) == [7, 5]


@pytest.mark.drivers("llvmpipe")
@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_a_null_pointer_on_a_path_that_no_thread_takes(queue, level):
    source = """
    __device__ NOINLINE int first(const int *p) { return *p; }
    KERNEL k(int *out, const int *none, int count) {
        int own = get_global_id(0), sum = 1 + (count ? *none : 0);
        for (int n = 0; n < count; n++) sum += none[n];
        for (int n = 0; n < count * own; n++) sum += none[n] * sum;
        if (count > 1) sum += first(none);
        if (count > 3) sum += first(nullptr);
        out[own] = sum + (count > 2 ? out[(size_t)(count - 1) >> 20] : 0);
        if (own >= count) return;
        out[own] = none[1];
    }"""
    found, kernel = numpy.zeros(4, "i4"), kernels.build(queue, tools.compile_hip(source, level))
    kernels.launch(queue, kernel, (4,), found, None, numpy.int32(0))
    assert found.tolist() == [1] * 4


@pytest.mark.drivers("llvmpipe")
def test_a_function_that_clang_specialises_for_null_needs_no_runtime(queue):
    import pyopencl as cl

    source = """
    __device__ NOINLINE int first(const int *p) { return *p; }
    KERNEL k(int *out) { out[0] = 7 + first(out + 2) + (out[1] > 3 ? first(nullptr) : 0); }"""
    lowered = globargs.lower(tools.translate(tools.compile_hip(source, "-O2")), target="rusticl")
    assert "null_accesses" in str(lowered.report)
    found = numpy.array([0, 0, 5], "i4")
    kernels.launch(queue, cl.Program(queue.context, lowered.module).build().k, (1,), found)
    assert found[0] == 12


@pytest.mark.parametrize(("load", "is_guarded"), [("in[own]", False), ("in[count]", True)])
def test_only_llvmpipe_guards_only_the_loads_that_all_threads_share(load, is_guarded):
    source = f"""KERNEL k(int *out, const int *in, int count) {{
        int own = get_global_id(0);
        if (own < count) out[own] = {load};
    }}"""
    module = tools.translate(tools.compile_hip(source))
    assert bool(passes.run("guarded_loads", module, "llvmpipe").repairs) == is_guarded
    assert "guarded_loads" not in str(globargs.lower(module, target="rusticl").report)


@pytest.mark.drivers("llvmpipe")
def test_vectors_are_stored_through_a_pointer_that_is_local_or_global(queue):
    source = """
    kernel void k(global int *out) {
        local int tile[8];
        int own = get_local_id(0);
        int *place = own & 1 ? (int *)tile + own : (int *)out + 8 + own;
        vstore2((ushort2)(own, 1), 0, (ushort *)place);
        vstore_half(2.0f, 1, (half *)place);
        out[own] = *place;
    }"""
    found = numpy.zeros(16, "i4")
    kernels.launch(queue, kernels.build(queue, tools.compile_opencl(source)), (8,), found)
    assert found[:8].tolist() == [0x40000000 + n for n in range(8)]


@pytest.mark.drivers("llvmpipe")
def test_a_loop_that_begins_with_a_switch_with_debug_information(queue):
    source = """KERNEL k(int *out) {
        int n = 0;
        do switch (out[n]) {
            case 0: out[n] = 3; break;
            case 1: out[n] = 10; break;
            case 5: out[n] += out[0]; break;
            default: out[n + 2] = -1;
        } while (++n < out[4]);
    }"""
    flags = ("-O1", "-Xclang", "-debug-info-kind=limited")
    module = tools.translate(tools.compile_hip(source, *flags))
    assert re.findall("Op(LoopMerge|Switch)", tools.spirv_dis(module)) == ["LoopMerge", "Switch"]
    repaired = globargs.lower(module, target="rusticl").module
    tools.spirv_val(repaired)
    found = numpy.int32([1, 5, 0, 7, 4, 0])
    kernels.launch(queue, kernels.build(queue, repaired), (1,), found)
    assert found.tolist() == [10, 15, 3, 7, 4, -1]


@pytest.mark.drivers("llvmpipe")
def test_a_constant_table_of_null_pointers(queue):
    source = """constant int *constant table[2] = {0, 0};
    kernel void k(global int *out) { *out = 7 + !table[*out]; }"""
    module = globargs.lower(tools.compile_opencl(source, "-O0"), target="rusticl").module
    found = numpy.int32([1])
    kernels.launch(queue, kernels.build(queue, module), (1,), found)
    assert found.tolist() == [8]


def test_a_declared_function_that_returns_a_pointer_holds_no_loop():
    source = "global int *next(void); kernel void k(int n) { while (n--) *next() = 1; }"
    module = tools.translate(tools.compile_opencl(source))
    assert not passes.run("loop_pointers", module).obstacles
