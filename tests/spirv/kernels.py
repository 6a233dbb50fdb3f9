"""Launching the kernel k of a module, through the Python runtime, on numpy arrays."""

import numpy


def build(queue, module, name="k"):
    from globargs.runtime import Program

    return getattr(Program(queue.context, module).build(), name)


def launch(queue, kernel, block, *arguments, blocks=1):
    """Each array is a buffer, and gets what the kernel leaves there."""
    import pyopencl

    flags = pyopencl.mem_flags.COPY_HOST_PTR
    passed = [
        pyopencl.Buffer(queue.context, flags, hostbuf=each)
        if isinstance(each, numpy.ndarray)
        else each
        for each in arguments
    ]
    kernel(queue, (block[0] * blocks, *block[1:]), block, *passed)
    for array, buffer in zip(arguments, passed, strict=True):
        if isinstance(array, numpy.ndarray):
            pyopencl.enqueue_copy(queue, array, buffer)
