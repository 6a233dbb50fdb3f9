import gc

import numpy
import pyopencl as cl
import pytest
from numpy import int32, uint64

import globargs
from globargs.model.facts import Image
from globargs.model.manifest import Block
from globargs.plan.arenas import lay_out
from globargs.runtime import Program, addressable_buffer
from tests.runtime.modules import BASIC, LINKED, ONE, buffer, contents, lowered, python, spirv
from tests.support import tools

with_addresses = pytest.mark.parametrize("memory", ["svm", "device_address"])

ALIGNED = """
__device__ char first = 1;
alignas(4096) __device__ int page[2] = {2, 3};
alignas(65536) __device__ char wide;
__device__ int nothing[0];
KERNEL k(unsigned long *out) {
    out[0] = (unsigned long)page;
    out[1] = (unsigned long)&wide;
    out[2] = (unsigned long)nothing;
    out[3] = first + page[1] + wide;
}
"""


@with_addresses
@pytest.mark.parametrize("pack", [False, True])
def test_relocations_hold_across_resets(context, queue, memory, pack):
    program = Program(context, lowered(LINKED, pack=pack), memory=memory).build()
    out, before = buffer(queue), program.globals["tail"].address(queue)

    def walk():
        program.walk(queue, *ONE, out)
        return contents(queue, out)

    assert walk() == [3021]
    program.cut(queue, *ONE)
    assert walk() == [1011]
    program.reset(queue)
    assert walk() == [3021]
    assert program.globals["head"].read(queue, uint64, 1).tolist() == [before]


@with_addresses
def test_any_alignment_and_size_zero(context, queue, memory):
    # Bitcode, because SPIR-V has no empty array.
    program, out = (
        Program(context, tools.compile_hip(ALIGNED), memory=memory).build(),
        buffer(queue, 4, uint64),
    )
    program.k(queue, *ONE, out)
    *seen, total = contents(queue, out, uint64)
    assert seen == [program.globals[name].address(queue) for name in ("page", "wide", "nothing")]
    assert (seen[0] % 4096, seen[1] % 65536, total) == (0, 0, 4)
    assert program.globals["nothing"].read(queue).size == 0


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (LINKED, "'head' holds an address"),
        ("__device__ int g; KERNEL k(int **out) { *out = &g; }", "kernels store addresses"),
        ("alignas(8192) __device__ int g; KERNEL k() { g++; }", "'g' is aligned to 8,192"),
    ],
    ids=["relocation", "stored", "aligned"],
)
def test_ordinary_buffers_refuse_what_needs_an_address(context, source, message):
    with pytest.raises(globargs.Error, match=f"{message}.*cl_ext_buffer_device_address"):
        Program(context, lowered(source), memory="buffer").build()


def test_an_ordinary_buffer_has_no_address(built, queue):
    with pytest.raises(globargs.Error, match="no fixed address"):
        built("buffer").globals["counter"].address(queue)


@with_addresses
def test_a_global_can_point_at_the_users_memory(context, queue, memory):
    program, out = Program(context, lowered(LINKED), memory=memory).build(), buffer(queue)
    if memory == "svm":
        own = cl.SVMAllocation(context, 4, 0, cl.svm_mem_flags.READ_WRITE)
        address = own.svm_ptr
    else:
        own, (address,) = addressable_buffer(context, 4)
    cl.enqueue_copy(queue, own, numpy.array([123], int32))
    program.set_resident([own])
    del own
    program.globals["outside"].write(queue, uint64(address))
    program.fetch(queue, *ONE, out)
    program.set_resident([])
    assert contents(queue, out) == [123]


def test_only_memory_with_an_address_can_be_resident(basic, queue):
    with pytest.raises(ValueError, match="ordinary buffer"):
        basic.set_resident([buffer(queue)])
    with pytest.raises(TypeError, match="not ndarray"):
        basic.set_resident([numpy.zeros(1)])


@pytest.mark.parametrize("memory", ["svm", "buffer"])
def test_large_globals_are_initialised(context, queue, memory):
    source = """
        struct Sparse { int a; char gap[1 << 20]; int b; };
        __device__ Sparse sparse = {1, {}, 2};
        __device__ char big[64 << 20];
        KERNEL k() { big[sizeof big - 1] += sparse.a + sparse.b; }
    """
    program = Program(context, lowered(source), memory=memory).build()
    for _ in range(2):
        program.k(queue, *ONE)
        big = program.globals["big"].read(queue)
        assert (big[-1], numpy.count_nonzero(big)) == (3, 1)
        program.reset(queue)


def test_what_follows_a_dropped_program_gets_memory_of_its_own(context, queue):
    def built(megabytes):
        source = f"__device__ int big[{megabytes} << 18]; KERNEL k(int *o) {{ *o = big[9] += 5; }}"
        return Program(context, lowered(source)).build()

    neighbour, out = built(1), buffer(queue)
    built(12)
    gc.collect()
    large = cl.Buffer(context, cl.mem_flags.READ_WRITE, 11 << 20)
    neighbour.k(queue, *ONE, large)
    cl.enqueue_copy(queue, out, large, byte_count=4)
    assert contents(queue, out) == [5]
    built(10).k(queue, *ONE, out)
    assert contents(queue, out) == [5]


def test_a_global_too_large_for_the_device_is_named(context):
    source = "__device__ char huge[1ul << 40]; KERNEL k(long i) { huge[i] = 1; }"
    with pytest.raises(globargs.Error, match=r"'huge' needs .* bytes"):
        Program(context, spirv(source)).build()


@with_addresses
def test_globals_can_point_between_allocations(context, queue, memory, monkeypatch):
    monkeypatch.setattr(
        "globargs.plan.arenas.lay_out", lambda blocks, unit, _: lay_out(blocks, unit, 2 * unit)
    )
    program, out = Program(context, lowered(LINKED), memory=memory).build(), buffer(queue)
    assert len(program._instances.all[0].storage.base_addresses()) == len(program.globals)
    program.walk(queue, *ONE, out)
    assert contents(queue, out) == [3021]


def test_many_globals_take_one_fill_and_one_copy(context, queue):
    source = "".join(f"__device__ int g{i} = {i};" for i in range(300))
    source += f"KERNEL k(int *out) {{ *out = {'+'.join(f'g{i}' for i in range(300))}; }}"
    program, out = Program(context, lowered(source)).build(), buffer(queue)
    assert len([*program._instances.all[0].storage.initialisation()]) == 2
    program.k(queue, *ONE, out)
    assert contents(queue, out) == [sum(range(300))]


def test_layouts_are_aligned_disjoint_and_within_the_limit():
    random = numpy.random.default_rng(1)
    for _ in range(200):
        shapes = zip(random.integers(0, 3000, 20), 1 << random.integers(0, 12, 20), strict=True)
        blocks = [Block(str(i), int(s), int(a), Image()) for i, (s, a) in enumerate(shapes)]
        arenas = lay_out(blocks, 128, 8192)
        assert sorted(block for arena in arenas for block, _ in arena.blocks) == sorted(blocks)
        for arena in arenas:
            end = 0
            for block, offset in arena.blocks:
                assert end <= offset
                assert offset % block.align == arena.align % block.align == 0
                end = offset + max(block.size, 1)
            assert end <= arena.size <= 8192 - arena.align


@pytest.mark.drivers("pocl")
@pytest.mark.parametrize("lower", [False, True])
def test_each_device_has_its_own_globals(lower):
    script = """if True:
        import sys, numpy, pyopencl as cl
        from globargs.runtime import Program
        context = cl.Context(cl.get_platforms()[0].get_devices())
        program = Program(context, sys.stdin.buffer.read(), lower=False).build()
        queues = [cl.CommandQueue(context, device) for device in context.devices]
        for by in (1, 10, 100):
            program.add(queues[by == 10], (1,), None, numpy.int32(by))
        print([int(program.globals["counter"].read(q, numpy.int32)[0]) for q in queues])
    """
    module = lowered(BASIC) if lower else spirv(BASIC)
    assert python(script, module, POCL_DEVICES="cpu cpu")[0] == "[106, 15]\n"
