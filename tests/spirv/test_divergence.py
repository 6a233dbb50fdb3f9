"""Warp operations and barriers that only some threads of a block reach."""

import random
import warnings

import numpy
import pytest

from tests.spirv import kernels
from tests.support import tools

pytestmark = pytest.mark.drivers("llvmpipe")

ITEMS = 77
WARP_OF = numpy.arange(ITEMS) // 32
LANE_OF = numpy.arange(ITEMS, dtype="u4") % 32
# Each reads the same in C and with numpy. They split a block at warps, at vectors, and anywhere.
CONDITIONS = (
    *("own < 32", "own >= 40", "own % 32 < 8", "own % 32 >= 12", "own % 32 / 8 == 2"),
    *("own == 70", "v % 3 == 0", "v % 16 > 0", "(own / 8 + n) % 3 == 0"),
)
COUNTS = ("2", "own / 32", "own / 8 % 4", "own % 3")
OPERATIONS = {
    "sub_group_ballot(v & 1).x": lambda v, lanes: ((v & 1) << lanes).sum(dtype="u4"),
    "sub_group_non_uniform_reduce_add(v)": lambda v, lanes: v.sum(dtype="u4"),
    "sub_group_non_uniform_scan_inclusive_xor(v)": lambda v, lanes: numpy.bitwise_xor.accumulate(v),
    "sub_group_broadcast_first(v)": lambda v, lanes: v[0],
}


class Sample:
    """A random kernel. Each statement is its text, and what it does to the running threads."""

    def __init__(self, seed):
        self._random = random.Random(seed)
        self._functions = []
        self.values = numpy.arange(ITEMS, dtype="u4") * 7
        call, self._run = self._call(depth=3)
        self.source = f"""{"".join(self._functions)}
        __attribute__((intel_reqd_sub_group_size(32))) kernel void k(global uint *out) {{
            uint own = get_local_id(0), v = own * 7;
            {call}
            out[own] = v;
        }}"""

    def expected(self):
        self._run(numpy.ones(ITEMS, bool), 0, {})
        return self.values.tolist()

    def _evaluate(self, text, turn):
        names = {"own": numpy.arange(ITEMS), "v": self.values, "n": turn}
        return eval(text.replace("/", "//"), names)

    def _body(self, depth, jumps):
        kinds = [self._operation] * 2 + [lambda: self._jump(jumps)]
        if depth:
            kinds += [lambda: self._branch(depth - 1, jumps), lambda: self._loop(depth - 1)] * 2
            kinds.append(lambda: self._call(depth - 1))
        texts, steps = zip(*(self._random.choice(kinds)() for _ in range(2)), strict=True)

        def run(running, turn, jumped):
            for step in steps:
                running = step(running, turn, jumped)
            return running

        return "\n".join(texts), run

    def _operation(self):
        text, compute = self._random.choice(list(OPERATIONS.items()))

        def run(running, turn, jumped):
            for warp in set(WARP_OF[running]):
                chosen = running & (warp == WARP_OF)
                old = self.values[chosen]
                self.values[chosen] = old * 5 + compute(old, LANE_OF[chosen])
            return running

        return f"v = v * 5 + {text};", run

    def _jump(self, jumps):
        condition, jump = self._random.choice(CONDITIONS), self._random.choice(jumps)

        def run(running, turn, jumped):
            leaving = running & self._evaluate(condition, turn)
            jumped[jump] = jumped.get(jump, False) | leaving
            return running & ~leaving

        return f"if ({condition}) {jump};", run

    def _branch(self, depth, jumps):
        condition, (text, inside) = self._random.choice(CONDITIONS), self._body(depth, jumps)

        def run(running, turn, jumped):
            taken = running & self._evaluate(condition, turn)
            return running & ~taken | inside(taken, turn, jumped)

        return f"if ({condition}) {{ {text} }}", run

    def _loop(self, depth):
        count = self._random.choice(COUNTS)
        text, inside = self._body(depth, ["break", "continue", "return v"])

        def run(running, _, jumped):
            looping = running
            for turn in range(4):
                own = {}
                looping = inside(looping & (turn < self._evaluate(count, turn)), turn, own)
                looping = looping | own.get("continue", False)
                jumped["return v"] = jumped.get("return v", False) | own.get("return v", False)
            return running & numpy.logical_not(jumped["return v"])

        return f"for (uint n = 0; n < {count}; n++) {{ {text} }}", run

    def _call(self, depth):
        text, inside = self._body(depth, ["return v"])
        name = f"f{len(self._functions)}"
        self._functions.append(
            f"uint {name}(uint own, uint v) {{ uint n = 0; {text} return v; }}\n"
        )

        def run(running, turn, jumped):
            chosen = running & self._evaluate(condition, 0)
            inside(chosen, 0, {})
            inside(running, 0, {})
            return running

        condition = self._random.choice(CONDITIONS[:6])
        return f"if ({condition}) v = {name}(own, v); v = {name}(own, v);", run


def results(queue, module, *arguments):
    found = numpy.zeros(ITEMS, "u4")
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        kernels.launch(queue, kernels.build(queue, module), (ITEMS,), found, *arguments)
    return found.tolist()


@pytest.mark.parametrize("seed", range(4))
def test_random_branches_loops_and_calls(queue, seed):
    """Not optimised, since a compiler may change which threads meet."""
    sample = Sample(seed)
    assert results(queue, tools.compile_opencl(sample.source, "-O0")) == sample.expected()


BLOCK_SUM = """
uint warp_sum(uint v) {
    for (uint step = 16; step; step /= 2) v += sub_group_shuffle_xor(v, step);
    return v;
}
__attribute__((intel_reqd_sub_group_size(32))) kernel void k(global uint *out, uint count) {
    local uint sums[32];
    uint own = get_local_id(0), lane = own % 32;
    if (own >= count) return;
    uint sum = warp_sum(own);
    if (!lane) sums[own / 32] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (own < 32) {
        sum = warp_sum(lane * 32 < count ? sums[lane] : 0);
        if (!lane) sums[0] = sum;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    out[own] = sums[0] + 10000 * work_group_reduce_add(1);
}"""


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_the_first_warp_sums_the_others_after_the_last_has_returned(queue, level):
    found = results(queue, tools.compile_opencl(BLOCK_SUM, level), numpy.uint32(64))
    assert found == [640000 + sum(range(64))] * 64 + [0] * (ITEMS - 64)


def test_barriers_and_votes_after_some_threads_have_returned(queue):
    source = """
    __device__ bool __spirv_GroupAll(int, bool);
    __device__ int __spirv_GroupIAdd(int, int, int);
    KERNEL k(int *out, int first) {
        __shared__ int tile[80];
        int own = get_local_id(0), v = own;
        out[own] = __spirv_GroupIAdd(2, 0, 100);
        if (own < first) return;
        for (int n = 0; n < first / 10; n++) {
            tile[own] = v;
            barrier(1);
            v = tile[own < 76 ? own + 1 : first];
            barrier(1);
        }
        out[own] = v + 1000 * __spirv_GroupIAdd(2, 0, own % 2) + 100 * __spirv_GroupAll(2, own);
    }"""
    turned = [18100 + value for value in (*range(44, ITEMS), *range(40, 44))]
    assert results(queue, tools.compile_hip(source), numpy.int32(40)) == [7700] * 40 + turned


def test_a_barrier_of_one_subgroup_is_not_one_of_the_block(queue):
    source = """kernel void k(global uint *out) {
        local uint tile[8];
        uint own = get_local_id(0);
        if (own < 8) tile[own] = 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (!get_sub_group_id())
            for (uint n = 0; n < 8; n++) {
                if (own == n) tile[n] = tile[(n + 7) % 8] + n;
                sub_group_barrier(CLK_LOCAL_MEM_FENCE);
            }
        barrier(CLK_LOCAL_MEM_FENCE);
        out[own] = tile[7];
    }"""
    assert results(queue, tools.compile_opencl(source)) == [28] * ITEMS


@pytest.mark.not_on_card("it has warps of 32")
def test_operations_on_both_sides_of_a_branch_get_a_warning(queue):
    source = """__attribute__((intel_reqd_sub_group_size(32))) kernel void k(global uint *out) {
        uint own = get_local_id(0);
        out[own] = own < 32 ? sub_group_reduce_add(own) : sub_group_reduce_max(own);
    }"""
    found, said = numpy.zeros(64, "u4"), "'k' needs warps of 32 threads.* both sides of a branch"
    with pytest.warns(RuntimeWarning, match=said):
        kernels.launch(queue, kernels.build(queue, tools.compile_opencl(source)), (64,), found)
    assert found.tolist() == [496] * 32 + [63] * 32


LAST_WARP = """
__device__ int finish(QUALIFIER int *tile, int own) {
    int sum = tile[own];
    _Pragma("unroll") for (int step = 32; step; step /= 2) {
        sum += tile[own + step];
        SYNC;
        tile[own] = sum;
        SYNC;
    }
    return sum;
}
KERNEL k(int *out) {
    __shared__ int tile[80];
    int own = get_local_id(0);
    tile[own] = own + out[own];
    barrier(1);
    if (own < 32) out[own] = finish(tile, own);
}"""
# As chipStar has it, for global memory only.
SYNCWARP = "__spirv_ControlBarrier(3, 2, 0x210)"


@pytest.mark.parametrize(
    ("qualifier", "sync", "level"),
    [("", SYNCWARP, "-O2"), ("volatile", "", "-O2"), ("volatile", "", "-O0")],
)
def test_the_last_warp_of_a_reduction_needs_no_barrier_of_the_block(queue, qualifier, sync, level):
    module = tools.compile_hip(LAST_WARP, f"-DQUALIFIER={qualifier}", f"-DSYNC={sync}", level)
    assert results(queue, module)[0] == sum(range(64))
