"""Threads choose among shared, private and global pointers, in branches and loops."""

import random

import numpy
import pytest

import globargs
from globargs.pipeline import loading
from tests.support import passes, tools

THREADS, CELLS, STEPS = 40, 12, 24
POINTERS = ("p", "q", "r")
SOURCE = """
KERNEL k(unsigned *all, const unsigned *keys) {
    __shared__ unsigned tile[THREADS * CELLS];
    unsigned t = get_local_id(0), own = keys[t], same = keys[0], sum = t, v[CELLS];
    unsigned *g = all + 3 * CELLS * t, *s = tile + CELLS * t, *p = g + 4, *q = s + 4, *r = v + 4;
    for (int i = 0; i < CELLS; i++) s[i] = i + 100, v[i] = i + 200;
    STEPS
    for (int i = 0; i < CELLS; i++) g[CELLS + i] = s[i], g[2 * CELLS + i] = v[i];
}"""


class Thread:
    def __init__(self, number, keys):
        self.keys = {"own": keys[number], "same": keys[0]}
        self.sum = number
        self.cells = [0] * CELLS + [start + i for start in (100, 200) for i in range(CELLS)]
        self.places = {name: place * CELLS + 4 for place, name in enumerate(POINTERS)}

    def update(self, pointer, offset):
        place = self.places[pointer] + offset
        self.cells[place] = self.sum = (self.sum * 31 + self.cells[place]) % 2**32


def step(pick, threads):
    """A statement, which each thread also carries out."""
    one, other = pick.sample(POINTERS, 2)
    key, bit, offset = pick.choice(["own", "same"]), pick.randrange(30), pick.randint(-4, 4)
    update = f"sum = sum * 31 + {one}[{offset}], {one}[{offset}] = sum;"
    kind = pick.choice(["select", "branch", "loop"])
    array, start = pick.randrange(3), pick.randint(4, 7)
    fresh = f"{'gsv'[array]} + {start}"
    for thread in threads:
        bits, places = thread.keys[key] >> bit, thread.places
        if kind == "select":
            places[one] = array * CELLS + start if bits & 1 else places[other]
            thread.update(one, offset)
        elif kind == "branch" and bits & 1:
            thread.update(one, offset)
            places[one] = array * CELLS + start
        for _ in range(bits & 3 if kind == "loop" else 0):
            thread.update(one, offset)
            places[one], places[other] = places[other], places[one]
    swap = f"unsigned *old = {one}; {one} = {other}, {other} = old;"
    return {
        "select": f"{one} = {key} >> {bit} & 1 ? {fresh} : {other}; {update}",
        "branch": f"if ({key} >> {bit} & 1) {{ {update} {one} = {fresh}; }}",
        "loop": f"for (int i = {key} >> {bit} & 3; i; i--) {{ {update} {swap} }}",
    }[kind]


@pytest.mark.drivers("llvmpipe")
@pytest.mark.parametrize(
    ("seed", "level", "is_wrapped"), [(0, "-O0", False), (1, "-O2", False), (2, "-O2", True)]
)
def test_each_access_reaches_its_memory_without_a_tag(driver, queue, seed, level, is_wrapped):
    import pyopencl

    pick = random.Random(seed)
    keys = [pick.getrandbits(32) for _ in range(THREADS)]
    threads = [Thread(number, keys) for number in range(THREADS)]
    source = SOURCE.replace("STEPS", "\n".join(step(pick, threads) for _ in range(STEPS)))
    bitcode = tools.compile_hip(source, level, f"-DTHREADS={THREADS}", f"-DCELLS={CELLS}")
    target = passes.TARGETS["radeonsi" if driver == "amd" else driver]
    if is_wrapped:
        bitcode = globargs.lower(bitcode, target="rusticl", output_format="spv").module
    loaded = loading.prepare(bitcode, target)
    assert ("plain_addresses" in loaded.changes) == (is_wrapped and driver == "amd")
    module = loaded.module.to_bytes()
    text = tools.spirv_dis(module)
    assert "OpPhi %bool" in text
    assert "%ulong_62" not in text

    cells = numpy.zeros((THREADS, 3 * CELLS), numpy.uint32)
    buffers = [
        pyopencl.Buffer(queue.context, pyopencl.mem_flags.COPY_HOST_PTR, hostbuf=array)
        for array in (cells, numpy.array(keys, numpy.uint32))
    ]
    pyopencl.Program(queue.context, module).build().k(queue, (THREADS,), (THREADS,), *buffers)
    pyopencl.enqueue_copy(queue, cells, buffers[0])
    assert cells.tolist() == [thread.cells for thread in threads]
