"""Scalar loads miss what their own launch stores. The simulated card stops at such a load."""

import pytest

import globargs
from tests.chipstar.protocol import Host
from tests.spirv.support import launch
from tests.support import tools

CONSTRUCTORS = """
__constant__ int steps[4] = {1, 2, 3, 4};
__device__ int plain[4] = {5, 6, 7, 8};
NOINLINE __device__ int look_up(int which) {
    static const int table[4] = {11, 22, 33, 44};
    return table[which] + steps[which] * 100 + plain[which] * 1000;
}
struct Pick {
    int value;
    __device__ Pick(int which) : value(look_up(which)) {}
};
__device__ int choice = 2;
#ifdef __OPTIMIZE__ // Clang would drop the constructor's store to a constant.
__device__ Pick first(choice);
#else
__constant__ Pick first(choice);
#endif
__device__ Pick second(first.value & 1);
KERNEL show(long *out) { out[0] = first.value, out[1] = second.value, out[2] = look_up(out[2]); }
"""
PICKED = [7333, 6222, 5111]


def constructors(level, **options):
    bitcode = tools.compile_hip(CONSTRUCTORS, level, "-fgpu-allow-device-init", llvm=22)
    return globargs.lower(bitcode, target="rusticl", output_format="spv", **options).module


@pytest.mark.drivers("amd")
@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_a_constructor_reads_what_chipstars_reset_kernel_has_just_written(queue, level):
    host = Host(queue, constructors(level, abi="chipstar"))
    assert host.results("show", 3) == PICKED
    host.reset()
    assert host.results("show", 3) == PICKED


@pytest.mark.drivers("amd")
def test_a_constructor_reads_a_constant_that_an_earlier_one_made(queue):
    from globargs.runtime import Program

    program = Program(queue.context, constructors("-O0")).build()
    assert launch(queue, program.show, 3, dtype="int64") == PICKED


@pytest.mark.parametrize(
    ("body", "is_moved"),
    [
        ("*out = total;", True),
        ("total = total * 3;", False),
        ("*out = total; atomicAdd(&total, *out);", False),
        # Another thread may have held the lock, and written through `out`.
        ("__shared__ int lock; while (atomicAdd(&lock, 1) < 9); *out = total;", False),
    ],
)
def test_what_the_same_launch_may_have_written_stays_in_global_space(body, is_moved):
    bitcode = tools.compile_hip(f"__device__ int total; KERNEL k(int *out) {{ {body} }}")
    repairs = globargs.lower(bitcode, target="rusticl", output_format="spv").report["repairs"]
    assert ("constant_reads" in [repair["name"] for repair in repairs]) == is_moved
