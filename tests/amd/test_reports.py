"""The card is as harsh as a real one, or more so."""

import json
import re

import numpy
import pytest

from tests.amd import plain
from tests.amd.plain import Launch

pytestmark = pytest.mark.drivers("amd")

# Each is right when a[0] is 0. Beside it, the value that makes it wrong, and the report.
KERNELS = {
    "page_fault": ("a[1 + (long)a[0] * 4096] = 1;", 1 << 28, r"page fault at 0x\w+, in `\w+store"),
    "misaligned_atomic": (
        "atomic_inc((global int *)((global char *)(a + 1) + a[0]));",
        2,
        "misaligned atomic of 4 bytes",
    ),
    "misaligned_shared_atomic": (
        "local int s[4]; a[1] = atomic_inc((local int *)((local char *)s + a[0]));",
        2,
        "misaligned atomic of 4 bytes at 0x2, in `ds_",
    ),
    "past_shared": (
        "local int s[256]; s[a[0]] = 1; barrier(CLK_LOCAL_MEM_FENCE); a[1] = s[a[2]];",
        256,
        "access at 0x400, past the 1024 bytes of shared memory",
    ),
    "past_private": (
        "int p[999]; for (int i = 0; i <= a[1]; i++) p[i + a[0]] = i; a[2] = p[a[3]];",
        5000,
        r"past the \d+ bytes of private memory",
    ),
    "endless": (
        "while (atomic_add(a + 1, 2) != a[0]) {}",
        1,
        "a wave has not ended after 100000 instructions",
    ),
    "stale_scalar_load": (
        "a[3] = same[a[0] + sub_group_broadcast(atomic_xchg(a + 2, 7), 0)];",
        2,
        "scalar load of bytes at .*, which this launch wrote",
    ),
}


def launch(body, first=0, words=4, **sizes):
    array = numpy.zeros(words, numpy.int32)
    array[0] = first
    return Launch(
        f"kernel void k(global int *a, constant int *same) {{ {body} }}", (array, array), **sizes
    )


def assert_stopped(done, report):
    assert done.returncode == 99, done.stderr.decode()
    assert re.search(f"simulated card: .*{report}", done.stderr.decode()), done.stderr.decode()


def test_the_same_kernels_pass_with_right_input():
    assert len(plain.run([launch(body) for body, _, _ in KERNELS.values()])) == len(KERNELS)


@pytest.mark.parametrize("name", KERNELS)
def test_a_kernel_is_stopped(name):
    body, first, report = KERNELS[name]
    assert_stopped(plain.attempt([launch(body, first)], AMD_CARD_LIMIT=100_000), report)


@pytest.mark.parametrize(
    ("name", "report"),
    [
        ("unlisted_memory", "is not resident"),
        ("image", "unknown instruction, in `image_store"),
        ("drawing_packet", "unknown packet 0x2d"),
    ],
)
def test_a_host_is_stopped(name, report):
    assert_stopped(plain.start("amd", "tests.amd.misuse", name.encode()), report)


def test_fresh_buffers_hold_junk(queue):
    import pyopencl as cl

    found = numpy.zeros(1 << 20, numpy.int32)
    fresh = cl.Buffer(queue.context, cl.mem_flags.READ_WRITE, found.nbytes + (64 << 20))
    cl.enqueue_copy(queue, found, fresh)
    assert found.all()


def test_shared_and_private_memory_hold_junk():
    body = """
        local int s[64]; int p[999];
        s[a[0]] = 0; p[a[0]] = 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        a[1] = s[a[0] + 9]; a[2] = p[a[0] + 9];
    """
    ((found, _),) = plain.run([launch(body)])
    assert found[1] and found[2]


def test_the_seed_orders_waves_and_blocks():
    reverse = """
        local int s[256]; int i = get_local_id(0);
        s[i] = i; %s(CLK_LOCAL_MEM_FENCE); a[i] = s[255 - i];
    """
    sizes = {"words": 256, "items": 256, "group": 256}
    tickets = launch("a[1 + get_group_id(0)] = atomic_inc(a);", words=65, items=64, group=1)
    launches = launch(reverse % "barrier", **sizes), launch(reverse % "mem_fence", **sizes), tickets
    runs = [
        [found.tolist() for found, _ in plain.run(launches, AMD_CARD_SEED=seed)]
        for seed in (1, 1, 2)
    ]
    for with_barrier, without, order in runs:
        assert with_barrier == list(range(255, -1, -1)) != without
        assert sorted(order[1:]) == list(range(64)) != order[1:]
    assert runs[0] == runs[1] != runs[2]


def test_the_driver_picks_both_sizes_of_wave(tmp_path):
    log = tmp_path / "log"
    body = "a[0] = sub_group_reduce_add(1);"
    sized = "__attribute__((reqd_work_group_size(%d, 1, 1))) "
    launches = [
        Launch(sized % size + launch(body).source, launch(body).arrays, 3 * size, size)
        for size in (32, 64)
    ]
    assert [found[0] for found, _ in plain.run(launches, AMD_CARD_LOG=log)] == [32, 64]
    ours = [each for each in map(json.loads, log.read_text().splitlines()) if each["blocks"] == 3]
    assert [(each["threads"], each["lanes"]) for each in ours] == [(32, 32), (64, 64)]
