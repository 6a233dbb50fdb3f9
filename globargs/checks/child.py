"""The process that `device` starts under the layer. It answers a job with the buffer, or text."""

import ctypes
import resource
import signal
import sys
import warnings
from multiprocessing.connection import Connection

import pyopencl as cl

from globargs.checks import managed
from globargs.checks.device import Job
from globargs.support import tools

_MOST_BYTES = 4 << 30


def main() -> None:
    descriptor, platform, number = map(int, sys.argv[1:])
    connection = Connection(descriptor)
    # A build that never ends may also never stop growing.
    tools.limit(0, {resource.RLIMIT_CORE: 0, resource.RLIMIT_DATA: _MOST_BYTES})
    warnings.simplefilter("ignore", cl.CompilerWarning)
    device = cl.get_platforms()[platform].get_devices()[number]
    queue = cl.CommandQueue(cl.Context([device]))
    connection.send(b"")
    while True:
        job, seconds = connection.recv()
        # Should the parent be killed meanwhile, nothing else would end a hang.
        signal.alarm(2 * seconds)
        try:
            outcome = _run(queue, job)
        except cl.Error as error:
            outcome = f"failed ({str(error).splitlines()[0].partition(' - ')[0]})"
        signal.alarm(0)
        ctypes.CDLL(None).fflush(None)
        connection.send(outcome)


def _run(queue: cl.CommandQueue, job: Job) -> bytes | str:
    context, flags = queue.context, cl.mem_flags.COPY_HOST_PTR
    kernel = cl.Kernel(cl.Program(context, job.module).build(), "k")
    buffers = [cl.Buffer(context, flags, hostbuf=job.memory) for _ in range(kernel.num_args)]
    for place, buffer in enumerate(buffers):
        kernel.set_arg(place, buffer)
    if job.managed:
        return managed.run(queue, kernel, job)
    cl.enqueue_nd_range_kernel(queue, kernel, job.grid, job.block).wait()
    memory = bytearray(len(job.memory))
    cl.enqueue_copy(queue, memory, buffers[0])
    return bytes(memory)
