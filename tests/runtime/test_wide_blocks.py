"""radeonsi gives a kernel 512 work-items, unless the kernel requires more."""

import sys

import pyopencl as cl
import pytest

import globargs
from globargs.runtime import Program
from tests.layer.conftest import Layer
from tests.runtime.modules import buffer, spirv

pytestmark = pytest.mark.drivers("radeonsi")

COUNTING = "__device__ int n; KERNEL k(int *out) { out[get_global_id(0)] = atomicAdd(&n, 1); }"
PLAIN = "KERNEL k(int *out) { out[get_global_id(0)] = 1; }"
SIZES = [(513,), (1024,), (32, 32), (1024,), (64,)]
HOST = f"""if True:
    import sys, pyopencl as cl
    context = cl.create_some_context(interactive=False)
    queue = cl.CommandQueue(context)
    kernel = cl.Program(context, sys.stdin.buffer.read()).build().k
    out = cl.Buffer(context, cl.mem_flags.READ_WRITE, 4096)
    for size in {SIZES}:
        kernel(queue, size, size, *[out] * kernel.num_args).wait()
"""


def test_the_driver_alone_refuses_them(queue):
    kernel = cl.Program(queue.context, globargs.lower(spirv(PLAIN)).module).build().k
    with pytest.raises(cl.Error, match="INVALID_WORK_GROUP_SIZE"):
        kernel(queue, (1024,), (1024,), buffer(queue, 1024))


@pytest.mark.parametrize("snap", [False, True])
def test_a_program_builds_each_variant_once(queue, snap):
    program, out = Program(queue.context, spirv(COUNTING), snap=snap).build(), buffer(queue, 1024)
    for size in SIZES:
        program.k(queue, size, size, out).wait()
    program.k.enqueue(queue, (1024,), (1024,)).wait()
    sizes = {size for _, size in program._instances.all[0]._kernels}
    assert sizes == {(), (513, 1, 1), (1024, 1, 1), (32, 32, 1)}
    with pytest.raises(cl.Error, match="INVALID_WORK"):
        program.k(queue, (2048,), (2048,), out)


@pytest.mark.parametrize("kind", ["with globals", "needs no repair"])
def test_the_layer_builds_and_caches_them(tmp_path, kind):
    """A wrapped binary's module needs no repair."""
    module = spirv(COUNTING) if kind == "with globals" else globargs.lower(spirv(PLAIN)).module
    layer = Layer(tmp_path, "radeonsi")
    for launcher in [], layer.without_python():
        done = layer.run(*launcher, sys.executable, "-c", HOST, stdin=module)
        assert (done.returncode, done.stderr) == (0, "")
    assert len(layer.entries()) == 4
