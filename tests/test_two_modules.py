import numpy
import pyopencl
import pytest

import globargs
from globargs.runtime import Program
from tests.support import drivers, tools

SOURCE = """
__device__ int count = START;
static __device__ int hidden = 10 * START;
KERNEL step(int *out) { *out = ++count + ++hidden; }
"""


@pytest.mark.drivers(*drivers.NAMES)
@pytest.mark.parametrize("level", ["-O0", "-O2"])
@pytest.mark.parametrize("route", ["llvm", "spirv"])
def test_the_same_names_in_two_modules_are_different_variables(driver, queue, route, level):
    def load(start):
        module = tools.compile_hip(SOURCE, f"-DSTART={start}", level)
        module = tools.translate(module) if route == "spirv" else module
        lowered = globargs.lower(module, convert_all=True, output_format="spv").module
        return Program(queue.context, lowered, lower=False).build()

    first, second = load(1), load(100)
    results = numpy.zeros((4, 1), numpy.int32)
    output = pyopencl.Buffer(queue.context, pyopencl.mem_flags.READ_WRITE, 4)
    for program, result in zip((first, second, first, second), results, strict=True):
        program.step(queue, (1,), None, output)
        pyopencl.enqueue_copy(queue, result, output)
    if driver != "radeonsi":  # Its shim executes nothing.
        assert results.ravel().tolist() == [13, 1102, 15, 1104]
