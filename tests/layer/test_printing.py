"""radeonsi recycles the buffer of `printf`, and rusticl does not clear it."""

import sys

import pytest

HOST = """if True:
    import numpy, pyopencl as cl
    context = cl.create_some_context(interactive=False)
    queue = cl.CommandQueue(context)
    source = 'kernel void k(int launch) { for (int i = 0; i < 40; i++) printf("%d\\\\n", launch); }'
    kernel = cl.Kernel(cl.Program(context, source).build(), "k")
    data = numpy.full(1 << 20, 0x55, numpy.uint8)
    buffer = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=data)
    for launch in range(9):
        if launch % 3 == 2:
            cl.enqueue_copy(queue, data[: len(data) >> launch // 3], buffer, is_blocking=False)
        kernel(queue, (1,), None, numpy.int32(launch))
    queue.finish()
"""


@pytest.mark.drivers("amd")
def test_each_launch_prints_its_own_text_once(layer):
    done = layer.run(sys.executable, "-c", HOST)
    assert done.returncode == 0, done.stderr
    assert done.stdout.decode().split() == [str(launch) for launch in range(9) for _ in range(40)]
