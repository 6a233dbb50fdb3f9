"""radeonsi gives freed SVM to a smaller allocation, and maps all of it, over the neighbour."""

import sys

import pytest

HOST = """if True:
    import numpy, pyopencl as cl
    context = cl.create_some_context(interactive=False)
    queue = cl.CommandQueue(context)
    copy = cl.Program(context, "kernel void k(global int *to, global int *from) { *to = *from; }")
    kernel = copy.build().k
    for pages in 3, 2, 12, 9, 8:
        size, flags = pages * 4096, cl.svm_mem_flags.READ_WRITE
        pair = [cl.SVMAllocation(context, size, 0, flags) for _ in range(2)]
        number = numpy.array([pages], numpy.int32)
        cl.enqueue_copy(queue, pair[0], number, byte_count=4)
        kernel(queue, (1,), None, *reversed(pair))
        cl.enqueue_copy(queue, number, pair[1], byte_count=4)
        print(number[0])
        queue.finish()
        for each in pair:
            each.release()
"""


@pytest.mark.drivers("amd")
def test_smaller_allocations_after_a_free_do_not_overlap(layer):
    done = layer.run(sys.executable, "-c", HOST)
    assert (done.returncode, done.stdout.split()) == (0, b"3 2 12 9 8".split()), done.stderr
