"""`malloc` and `free` under contention, in a full heap, and from launch to launch."""

import numpy
import pytest

import globargs
from globargs.runtime import Program
from tests.spirv import kernels
from tests.support import tools

THREADS, BLOCK, KEPT = 4096, 64, 3
SOURCE = (
    f"#define KEPT {KEPT}"
    + """
typedef unsigned u32;
typedef unsigned long u64;
extern "C" __device__ void *malloc(size_t);
extern "C" __device__ void free(void *);
struct Held { u32 *block; u64 size; };

// Each turn frees or takes a block. A live one has its owner's mark at both ends.
KERNEL churn(Held *all, u32 *counts, u32 seed, u32 largest, u32 turns) {
    u32 id = get_global_id(0), x = (id + 1) * 2654435761u + seed;
    for (u32 turn = 0; turn < turns; turn++) {
        x = x * 1664525 + 1013904223;
        u32 mark = id * KEPT + (x >> 28) % KEPT;
        Held &held = all[mark];
        if (u32 *block = held.block) {
            if (block[0] != mark || block[held.size / 4 - 1] != mark) atomicAdd(counts, 1u);
            free(block);
            held = {};
            continue;
        }
        u32 words = 1 + (x >> 4) % ((x >> 22) % 64 ? (x >> 21 & 1 ? 8 : 200) : largest / 4);
        if (u32 *block = (u32 *)malloc(4 * words)) {
            block[0] = block[words - 1] = mark;
            held = {block, 4 * words};
        } else {
            atomicAdd(counts + 1, 1u);
        }
    }
}
KERNEL take(u64 *out, u64 size) { out[get_global_id(0)] = (u64)malloc(size); }
KERNEL give(u64 *in) { free((void *)in[get_global_id(0)]); }
"""
)


class Heap:
    def __init__(self, context, size):
        self.size = size
        self.program = Program(context, tools.compile_hip(SOURCE), heap_size=size).build()

    def take(self, queue, size, count=1):
        """The addresses that this many threads get, with 0 for null."""
        found, block = numpy.zeros(count, "u8"), min(count, BLOCK)
        size = numpy.uint64(size)
        kernels.launch(queue, self.program.take, (block,), found, size, blocks=count // block)
        return found

    def give(self, queue, addresses):
        addresses, block = numpy.array(addresses, "u8"), min(len(addresses), BLOCK)
        kernels.launch(
            queue, self.program.give, (block,), addresses, blocks=len(addresses) // block
        )

    def churn(self, queue, threads, seed, turns):
        """Each live block's address and size, and how often the heap was full."""
        held, counts = numpy.zeros((threads * KEPT, 2), "u8"), numpy.zeros(2, "u4")
        numbers = map(numpy.uint32, (seed, min(self.size // 8, 40_000), turns))
        launch = (self.program.churn, (BLOCK,), held, counts, *numbers)
        kernels.launch(queue, *launch, blocks=threads // BLOCK)
        overwritten, refused = counts
        assert overwritten == 0
        live = held[held[:, 0] != 0]
        starts, sizes = live[live[:, 0].argsort()].T
        assert (starts[:-1] + sizes[:-1] <= starts[1:]).all()
        assert not (starts % 16).any()
        assert starts[-1] + sizes[-1] - starts[0] <= self.size
        return held, refused


@pytest.fixture(scope="module")
def large(context):
    return Heap(context, 8 << 20)


@pytest.fixture(scope="module")
def small(context):
    return Heap(context, 64 << 10)


@pytest.fixture
def heap(small, queue):
    small.program.reset(queue)
    return small


@pytest.mark.drivers("llvmpipe")
@pytest.mark.parametrize("seed", range(4))
def test_no_blocks_overlap_and_none_is_lost(large, queue, monkeypatch, seed):
    monkeypatch.setenv("AMD_CARD_SEED", str(seed))
    held, refused = large.churn(queue, THREADS, seed, turns=6)
    assert refused == 0
    assert numpy.count_nonzero(held[:, 0]) > THREADS
    assert not large.take(queue, large.size)[0]
    large.give(queue, numpy.random.default_rng(seed).permutation(held[:, 0]))
    (whole,) = large.take(queue, large.size)
    assert whole
    large.give(queue, [whole])


@pytest.mark.drivers("llvmpipe")
def test_none_is_lost_when_threads_fight_over_a_full_heap(heap, queue):
    held, refused = heap.churn(queue, 512, 1, turns=8)
    assert refused > 0
    heap.give(queue, held[:, 0])
    assert heap.take(queue, heap.size)[0]


@pytest.mark.drivers("llvmpipe")
def test_freed_memory_serves_any_size(heap, queue):
    for size in 16, 1024, 48, 4096, 512, 64:
        found = heap.take(queue, size, count=min(heap.size // 2 // size, 512) // 8 * 8)
        assert found.all()
        heap.give(queue, found)
    assert heap.take(queue, heap.size)[0]


@pytest.mark.drivers("llvmpipe")
def test_every_byte_is_handed_out_before_null_and_a_reset_brings_them_back(heap, queue):
    for _ in range(2):
        found = heap.take(queue, 64, count=heap.size // 64 + BLOCK)
        assert numpy.count_nonzero(found) == len(set(found) - {0}) == heap.size // 64
        heap.program.reset(queue)


@pytest.mark.drivers("llvmpipe")
def test_sizes_at_the_edges(heap, queue):
    for size in heap.size + 1, 1 << 32, (1 << 32) + 16, (1 << 64) - 1:
        assert not heap.take(queue, size)[0]
    assert len(set(heap.take(queue, 0, count=8)) - {0}) == 8


@pytest.mark.drivers("llvmpipe")
def test_free_ignores_what_is_no_live_block_of_this_heap(heap, large, queue):
    (foreign,), (first, second) = large.take(queue, 32), heap.take(queue, 32, count=2)
    heap.give(queue, [0, foreign, first + 16, second, second])
    assert first not in heap.take(queue, 32, count=BLOCK)
    others = large.take(queue, 32, count=BLOCK)
    assert foreign not in others
    large.give(queue, others)
    large.give(queue, [foreign])


@pytest.mark.parametrize("is_translated", [False, True])
@pytest.mark.parametrize(
    ("body", "pays"), [("*p = malloc(8);", True), ("free(*p);", False), ("*p = 0;", False)]
)
def test_only_a_module_that_allocates_has_a_heap(body, pays, is_translated):
    unused = "__device__ void *unused() { return malloc(1); }"
    declarations = SOURCE[: SOURCE.index("struct Held")]
    module = tools.compile_hip(f"{declarations} {unused} KERNEL k(void **p) {{ {body} }}")
    module = tools.translate(module) if is_translated else module
    report = globargs.lower(module, target="rusticl", output_format="spv").report
    assert (sum(each["size"] for each in report["globals"]) >= 8 << 20) == pays
