"""A pyopencl program that knows nothing of globargs: globargs run python examples/tickets.py"""

import numpy
import pyopencl

SOURCE = """
global int issued = 100;
kernel void take(global int *ticket) { *ticket = ++issued; }
"""

context = pyopencl.create_some_context(interactive=False)
queue = pyopencl.CommandQueue(context)
take = pyopencl.Program(context, SOURCE).build("-cl-std=CL3.0").take

ticket = numpy.zeros(1, numpy.int32)
buffer = pyopencl.Buffer(context, pyopencl.mem_flags.WRITE_ONLY, ticket.nbytes)
for _ in range(2):
    take(queue, (1,), None, buffer)
    pyopencl.enqueue_copy(queue, ticket, buffer)
    print("ticket", *ticket)
