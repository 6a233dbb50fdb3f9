"""`__restrict__` arguments get scalar loads. The card stops at one that is stale or misplaced."""

import random

import numpy
import pytest

from globargs.pipeline import loading, targets
from tests.support import tools

THREADS, READS, SIZE = 64, 16, 4096
TYPES = {"unsigned char": "u1", "unsigned short": "u2", "unsigned": "u4", "unsigned long": "u8"}
# The argument is any address, so only what is read shows how it is aligned.
SOURCE = """
template <class T> struct __attribute__((packed)) Loose { T value; };
KERNEL k(unsigned long *__restrict__ out, const char *__restrict__ in, const int *__restrict__ none,
         int zero) {
    int t = get_local_id(0);
    unsigned long sum = zero ? *none : 0;
    STEPS
    out[t] = sum;
}"""


def reads(seed):
    """Each one's type, first byte, and whether the source admits that it is misaligned."""
    pick = random.Random(seed)
    for _ in range(READS):
        name = pick.choice([*TYPES, "unsigned", "unsigned"])
        size, is_loose = numpy.dtype(TYPES[name]).itemsize, pick.random() < 0.3
        start = pick.choice([0, SIZE - size, *(pick.randrange(SIZE - size) for _ in range(4))])
        yield name, start if is_loose else start // size * size, is_loose


def statement(place, name, start, is_loose):
    size = numpy.dtype(TYPES[name]).itemsize
    loose = f"((const Loose<{name}> *)(in + {start} + zero))->value"
    value = loose if is_loose else f"((const {name} *)in)[{start // size} + zero]"
    return f"if (t >> {place % 7} & 1 ^ 1) sum = sum * 31 + {value}, out[t] = sum;"


def expected(seed, data):
    sums = [0] * THREADS
    for place, (name, start, _) in enumerate(reads(seed)):
        value = int(numpy.frombuffer(data, TYPES[name], 1, start)[0])
        sums = [s if t >> place % 7 & 1 else (s * 31 + value) % 2**64 for t, s in enumerate(sums)]
    return sums


@pytest.mark.drivers("amd")
@pytest.mark.parametrize("seed", range(3))
def test_a_launch_reads_what_the_one_before_it_wrote(queue, seed):
    import pyopencl

    steps = "\n".join(statement(place, *read) for place, read in enumerate(reads(seed)))
    bitcode = tools.compile_hip(SOURCE.replace("STEPS", steps))
    module = loading.prepare(bitcode, targets.RADEONSI).module.to_bytes()
    assert "UniformConstant" in tools.spirv_dis(module)
    kernel = pyopencl.Program(queue.context, module).build().k
    data = random.Random(seed).randbytes(SIZE)
    flags = pyopencl.mem_flags.COPY_HOST_PTR
    there, back = (pyopencl.Buffer(queue.context, flags, hostbuf=data) for _ in range(2))
    for _ in range(3):
        kernel(queue, (THREADS,), (THREADS,), back, there, None, numpy.int32(0))
        sums = numpy.array(expected(seed, data), "u8").tobytes()
        data, there, back = sums + data[len(sums) :], back, there
    found = bytearray(SIZE)
    pyopencl.enqueue_copy(queue, found, there)
    assert found == data
