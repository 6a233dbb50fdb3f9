"""Reductions, scans, votes and broadcasts of a whole block, and of an emulated warp."""

import math
import warnings

import numpy
import pytest

import globargs
from tests.spirv import kernels
from tests.support import passes, tools

pytestmark = pytest.mark.drivers("llvmpipe")

TYPES = {
    "char": "i1",
    "ushort": "u2",
    "int": "i4",
    "uint": "u4",
    "long": "i8",
    "ulong": "u8",
    "half": "f2",
    "float": "f4",
    "double": "f8",
}
# Several warps and a part of one; one thread; the largest that needs no variant; three dimensions.
BLOCKS = [(77,), (1,), (512,), (5, 7, 3)]
EXTENSIONS = "--spirv-ext=+SPV_KHR_uniform_group_instructions"
SOURCE = """
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#define DECLARE(name) __attribute__((overloadable, convergent)) T __spirv_Group##name(int, int, T);
#define ALL(name) for_reduce_and_scans(name, 0) for_reduce_and_scans(name, 1) \\
    for_reduce_and_scans(name, 2)
#define for_reduce_and_scans(name, how) *out++ = __spirv_Group##name(SCOPE, how, value);
EACH(DECLARE)
ATTRIBUTE kernel void k(global T *in, global T *out, int count) {
    size_t item = get_group_id(0) * get_local_size(0) * get_local_size(1) * get_local_size(2)
        + get_local_linear_id();
    T value = in[item];
    out += item * count;
    EACH(ALL)
}"""


def operations(dtype):
    """By SPIR-V's name, numpy's function and the start of an exclusive scan."""
    if dtype.kind == "f":
        extremes = {"FMin": (numpy.minimum, math.inf), "FMax": (numpy.maximum, -math.inf)}
        return {"FAdd": (numpy.add, 0), "FMulKHR": (numpy.multiply, 1), **extremes}
    limits, sign = numpy.iinfo(dtype), "S" if dtype.kind == "i" else "U"
    return {
        "IAdd": (numpy.add, 0),
        "IMulKHR": (numpy.multiply, 1),
        f"{sign}Min": (numpy.minimum, limits.max),
        f"{sign}Max": (numpy.maximum, limits.min),
        "BitwiseAndKHR": (numpy.bitwise_and, limits.max if sign == "U" else -1),
        "BitwiseOrKHR": (numpy.bitwise_or, 0),
        "BitwiseXorKHR": (numpy.bitwise_xor, 0),
    }


def inputs(dtype, count):
    """Odd integers keep a product from ending in 0. These floats need no rounding, in any order."""
    random = numpy.random.default_rng(count)
    if dtype.kind != "f":
        return random.integers(0, 1 << 63, count).astype(dtype) * 2 + 1
    values = random.choice([-1, 1], count).astype(dtype)
    values[random.integers(0, count, 6)] = [2, 0.5, -4, 0.25, 2, -0.5]
    return values


def expected(values):
    columns = []
    for function, start in operations(values.dtype).values():
        scan = function.accumulate(values, dtype=values.dtype)
        before = numpy.concatenate([numpy.array([start], values.dtype), scan[:-1]])
        columns += numpy.full_like(values, scan[-1]), scan, before
    return numpy.stack(columns, axis=1)


def check(queue, name, width=None, level="-O2", target=None):
    """`width` is that of the warp that works together, if it is not the block."""
    dtype = numpy.dtype(TYPES[name])
    each = " ".join(f"f({operation})" for operation in operations(dtype))
    attribute = f"__attribute__((intel_reqd_sub_group_size({width})))" if width else ""
    flags = [f"-DT={name}", f"-DEACH(f)={each}", f"-DSCOPE={3 if width else 2}", level]
    bitcode = tools.compile_opencl(SOURCE.replace("ATTRIBUTE", attribute), *flags)
    module = tools.translate(bitcode, EXTENSIONS)
    kernel = kernels.build(queue, globargs.lower(module, target=target).module)
    count = 3 * len(operations(dtype))
    for block in BLOCKS if name == "int" else BLOCKS[:1]:
        size = math.prod(block)
        values, found = inputs(dtype, 2 * size), numpy.zeros((2 * size, count), dtype)
        kernels.launch(queue, kernel, block, values, found, numpy.int32(count), blocks=2)
        step = width or size
        parts = [own[n : n + step] for own in numpy.split(values, 2) for n in range(0, size, step)]
        numpy.testing.assert_array_equal(found, numpy.concatenate(list(map(expected, parts))))


@pytest.mark.parametrize("name", TYPES)
def test_reductions_and_scans_of_a_block(queue, name):
    check(queue, name, level="-O0" if name == "uint" else "-O2")


@pytest.mark.parametrize("name", ["char", "ulong", "float"])
def test_reductions_and_scans_of_a_warp(queue, name):
    check(queue, name, width=32)


@pytest.mark.parametrize("target", [None, "rusticl"])
def test_votes_and_broadcasts_of_a_block_beside_a_shuffle(queue, target):
    source = """
    __attribute__((overloadable, convergent)) long2 __spirv_GroupBroadcast(int, long2, size_t);
    __attribute__((noinline)) int count(int vote) { return work_group_reduce_add(vote); }
    __attribute__((intel_reqd_sub_group_size(32))) kernel void k(global int *out) {
        int own = get_local_linear_id(), rounds = 0;
        out += 9 * own;
        out[0] = work_group_any(own == 100) + 2 * work_group_any(own == 200);
        out[1] = work_group_all(own != 100) + 2 * work_group_all(own != 200);
        out[2] = work_group_broadcast(own, 4);
        out[3] = work_group_broadcast(own * 0.5f, 2, 6) * 2;
        out[4] = work_group_broadcast((long)own << 40, 1, 2, 2) >> 40;
        out[5] = __spirv_GroupBroadcast(2, (long2)(0, -own), 3).y;
        out[6] = count(1);
        while (work_group_any(own > 20 * rounds)) rounds++;
        out[7] = rounds;
        out[8] = sub_group_broadcast(own, 8);
    }"""
    module = globargs.lower(tools.translate(tools.compile_opencl(source)), target=target).module
    found = numpy.zeros((105, 9), "i4")
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        kernels.launch(queue, kernels.build(queue, module), (5, 7, 3), found)
    assert found.tolist() == [[1, 2, 4, 32, 81, -3, 105, 6, n // 32 * 32 + 8] for n in range(105)]


SHUFFLES = """
#define SHUFFLE(name, ...) __attribute__((overloadable, convergent)) int2 \\
    __spirv_SubgroupShuffle##name##INTEL(int2, int2, uint);
SHUFFLE(Up) SHUFFLE(Down)
typedef struct { int turns[2]; } Plan;
__attribute__((intel_reqd_sub_group_size(32))) kernel void k(global int *out) {
    int own = get_local_id(0), value = own;
    Plan plan = {{1, 2}};
    CHANGE;
    for (int n = 0; n < plan.turns[1]; n++)
        value = sub_group_shuffle(value, (get_sub_group_local_id() + 13) & 31);
    out[3 * own] = value;
    out[3 * own + 1] = __spirv_SubgroupShuffleUpINTEL((int2)-own, (int2)own, 3).y;
    out[3 * own + 2] = __spirv_SubgroupShuffleDownINTEL((int2)own, (int2)-own, 3).x;
}"""


def shuffles(change):
    bitcode = tools.compile_opencl(SHUFFLES.replace("CHANGE", change), "-O0")
    return tools.translate(bitcode, "--spirv-ext=+SPV_INTEL_subgroups")


def test_a_shuffle_in_a_loop_that_counts_in_private_memory(queue):
    found = numpy.zeros((32, 3), "i4")
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        kernels.launch(queue, kernels.build(queue, shuffles("")), (32,), found)
    both = [*range(32), *range(0, -32, -1)]
    assert found.tolist() == [[(n + 26) % 32, both[n - 3], both[n + 3]] for n in range(32)]


@pytest.mark.drivers("host")
@pytest.mark.parametrize(
    "change",
    [
        "",
        "plan.turns[1] = own",
        "plan.turns[own % 2] = 5",
        "if (own) plan.turns[1] = 5",
        "int *p = plan.turns + 1; *p = own",
        "Plan other = {{1, own}}; plan = other",
        "frexp((float)own, plan.turns + 1)",
    ],
)
def test_threads_wait_for_each_other_only_if_their_counts_may_differ(change):
    repaired = passes.run("warps", shuffles(change), "llvmpipe").module.to_bytes()
    assert (b"__globargs_wait" in repaired) == bool(change)


def bits(lanes):
    return sum(1 << lane for lane in lanes)


# What the last three quarters of each warp compute. `n` is one of those `lanes`.
LANE_SETS = {
    "get_sub_group_eq_mask().x": lambda n, lanes: 1 << n,
    "get_sub_group_lt_mask().x": lambda n, lanes: bits(range(n)),
    "get_sub_group_le_mask().x": lambda n, lanes: bits(range(n + 1)),
    "get_sub_group_gt_mask().x << 20": lambda n, lanes: bits(range(n + 1, 12)) << 20,
    "get_sub_group_ge_mask().x << 20": lambda n, lanes: bits(range(n, 12)) << 20,
    "get_sub_group_size()": lambda n, lanes: lanes.stop,
    "sub_group_elect()": lambda n, lanes: n == 8,
    "odd.x": lambda n, lanes: bits(lanes[1::2]),
    "sub_group_inverse_ballot(odd)": lambda n, lanes: n % 2,
    "sub_group_ballot_bit_extract(odd, n ^ 1)": lambda n, lanes: (n ^ 1) in lanes[1::2],
    "sub_group_ballot_bit_count(odd)": lambda n, lanes: len(lanes) // 2,
    "sub_group_ballot_inclusive_scan(odd)": lambda n, lanes: (n - 7) // 2,
    "sub_group_ballot_exclusive_scan(odd)": lambda n, lanes: (n - 8) // 2,
    "sub_group_ballot_find_lsb(odd)": lambda n, lanes: 9,
    "sub_group_ballot_find_msb(odd)": lambda n, lanes: lanes[1::2][-1],
    "sub_group_non_uniform_all_equal(n / 16 * 0.5)": lambda n, lanes: lanes.stop <= 16,
    "sub_group_non_uniform_all(n > 7)": lambda n, lanes: 1,
    "sub_group_clustered_reduce_add(1, 16)": lambda n, lanes: sum(
        m // 16 == n // 16 for m in lanes
    ),
    "sub_group_non_uniform_scan_exclusive_mul(3u)": lambda n, lanes: 3 ** (n - 8) % 2**32,
    "sub_group_shuffle(n + 100, n ^ 1)": lambda n, lanes: (n ^ 1) + 100 if (n ^ 1) in lanes else 0,
}


def test_masks_ballots_and_clusters_among_some_lanes(queue):
    source = f"""__attribute__((intel_reqd_sub_group_size(32))) kernel void k(global uint *out) {{
        uint n = get_sub_group_local_id();
        if (n < 8) return;
        uint4 odd = sub_group_ballot(n & 1);
        out += {len(LANE_SETS)} * get_local_id(0);
        {"".join(f"*out++ = {text};" for text in LANE_SETS)}
    }}"""
    found = numpy.zeros((45, len(LANE_SETS)), "u4")
    kernels.launch(queue, kernels.build(queue, tools.compile_opencl(source)), (45,), found)
    for warp, lanes in (found[:32], range(8, 32)), (found[32:], range(8, 13)):
        for (text, expect), column in zip(LANE_SETS.items(), warp[8:].T.tolist(), strict=True):
            assert column == [expect(n, lanes) for n in lanes], text


def test_the_last_subgroup_is_short_even_in_a_function_that_is_not_inlined(queue):
    source = """
    __attribute__((noinline)) uint size(uint times) {
        uint sum = 0;
        while (times--) sum += get_sub_group_size() + 100 * get_sub_group_id() + sum / 1000000;
        return sum;
    }
    kernel void k(global uint *out, uint one) {
        out[get_local_linear_id()] = size(one);
        out[75] = get_max_sub_group_size();
    }"""
    found, kernel = numpy.zeros(76, "u4"), kernels.build(queue, tools.compile_opencl(source))
    kernels.launch(queue, kernel, (5, 5, 3), found, numpy.uint32(1))
    *sizes, width = found.tolist()
    assert sizes == [min(width, 75 - n // width * width) + n // width * 100 for n in range(75)]


@pytest.mark.drivers("host")
def test_what_only_a_warp_can_do_is_refused_for_a_block():
    source = """
    __attribute__((overloadable, convergent)) int __spirv_GroupNonUniformShuffle(int, int, uint);
    kernel void k(global int *out) { *out = __spirv_GroupNonUniformShuffle(2, *out, 70); }"""
    with pytest.raises(globargs.Error, match="'k' asks a whole block for an operation"):
        globargs.lower(tools.compile_opencl(source), target="rusticl")
