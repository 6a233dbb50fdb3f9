"""Atomic sums of floats on the card: with its instruction, and as chips without one do them."""

import numpy
import pytest

from globargs.pipeline import loading, targets
from tests.support import tools

THREADS = 200
SOURCE = """
extern "C" __device__ float __chip_atomic_add_f32(float *, float);
// Each kernel gets a number for each thread, and leaves its results after them.
#define START int t = get_local_id(0); REAL *out = numbers + 200, own = numbers[t]
KERNEL together(REAL *numbers) { START; atomicAdd(out, own); atomicAdd(out + 1, numbers[0]); }
KERNEL apart(REAL *numbers) { START; if (t % 3) atomicAdd(out + (t < 70 ? 0 : t % 4), own); }
KERNEL unevenly(REAL *numbers) { START; for (int i = 0; i < t % 5; i++) atomicAdd(out + i, own); }
KERNEL shared(REAL *numbers) {
    START;
    __shared__ REAL sum;
    if (t == 0) sum = 0;
    barrier(1);
    atomicAdd(&sum, own);
    barrier(1);
    if (t == 0) *out = sum;
}
KERNEL tickets(REAL *numbers) { START; numbers[t] = atomicAdd(out, out[1]); }
KERNEL shared_tickets(REAL *numbers) {
    START;
    __shared__ REAL sum;
    if (t == 0) sum = *out;
    barrier(1);
    numbers[t] = atomicAdd(&sum, out[1]);
}
KERNEL library(REAL *numbers) { START; __chip_atomic_add_f32((float *)out, own); }
"""


def target(chip):
    return targets.of_device("rusticl", f"Radeon (radeonsi, {chip}, ACO)", pointer_size=8)


def prepared(chip, kind="float"):
    return loading.prepare(
        tools.compile_hip(SOURCE, f"-DREAL={kind}"), target(chip)
    ).module.to_bytes()


@pytest.mark.drivers("amd")
@pytest.mark.parametrize(
    ("chip", "kind"), [("navi31", "float"), ("navi21", "float"), ("navi31", "double")]
)
def test_every_thread_is_counted_once(queue, chip, kind):
    import pyopencl

    program = pyopencl.Program(queue.context, prepared(chip, kind)).build()
    own = numpy.arange(3, 3 + THREADS, dtype="f4" if kind == "float" else "f8")
    t = numpy.arange(THREADS)

    def run(kernel, inputs=own, start=(0, 0, 0, 0)):
        numbers = numpy.array([*inputs, *start], own.dtype)
        buffer = pyopencl.Buffer(queue.context, pyopencl.mem_flags.COPY_HOST_PTR, hostbuf=numbers)
        pyopencl.Kernel(program, kernel)(queue, (THREADS,), (THREADS,), buffer)
        pyopencl.enqueue_copy(queue, numbers, buffer)
        return numbers[:THREADS], numbers[THREADS:].tolist()

    assert run("together")[1] == [own.sum(), 3 * THREADS, 0, 0]
    places = numpy.where(t < 70, 0, t % 4)
    assert run("apart")[1] == [own[(t % 3 > 0) & (places == i)].sum() for i in range(4)]
    assert run("unevenly")[1] == [own[t % 5 > i].sum() for i in range(4)]
    assert run("shared")[1][0] == own.sum()
    assert kind == "double" or run("library")[1][0] == own.sum()
    for tickets in "tickets", "shared_tickets":
        assert sorted(run(tickets, start=(0, 2, 0, 0))[0]) == (2 * t).tolist()
        olds = run(tickets, start=(5, numpy.inf, 0, 0))[0]
        assert sorted(olds) == [5] + [numpy.inf] * (THREADS - 1)
    assert numpy.isnan(run("together", numpy.where(t == 77, numpy.nan, own))[1][0])


@pytest.mark.parametrize(
    ("chip", "natives", "reductions"), [("navi31", 8, 0), ("gfx1201", 8, 0), ("vega20", 0, 6)]
)
def test_each_chip_gets_what_it_can_run(chip, natives, reductions):
    module = prepared(chip)
    tools.spirv_val(module)
    again = loading.prepare(module, target(chip)).module.to_bytes()
    for text in map(tools.spirv_dis, (module, again)):
        assert text.count("OpAtomicFAddEXT") == natives
        assert text.count("OpGroupNonUniformFAdd") == reductions


def test_a_module_for_an_unknown_card_keeps_its_loops_until_it_is_loaded():
    import globargs

    bitcode = tools.compile_hip(SOURCE, "-DREAL=float")
    anywhere = globargs.lower(bitcode, target="rusticl", output_format="spv").module
    assert "FAddEXT" not in tools.spirv_dis(anywhere)
    assert "NonUniform" not in tools.spirv_dis(anywhere)
    loaded = loading.prepare(anywhere, target("navi31")).module.to_bytes()
    assert "CompareExchange" not in tools.spirv_dis(loaded)
