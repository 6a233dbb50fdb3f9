"""Runs histogram.hip: python examples/histogram.py MODULE.spv"""

import sys
from pathlib import Path

import numpy
import pyopencl

from globargs.runtime import Program

context = pyopencl.create_some_context(interactive=False)
queue = pyopencl.CommandQueue(context)
program = Program(context, Path(sys.argv[1]).read_bytes()).build()

values = numpy.arange(10_000, dtype=numpy.int32)
buffer = pyopencl.Buffer(context, pyopencl.mem_flags.COPY_HOST_PTR, hostbuf=values)

for edges in [10, 100, 1000], [2500, 5000, 7500], [0, 0, 9999]:
    program.globals["edges"].write(queue, numpy.array(edges, numpy.int32))
    program.histogram(queue, values.shape, None, buffer)
    print("counts:", *program.globals["counts"].read(queue, numpy.int32))
