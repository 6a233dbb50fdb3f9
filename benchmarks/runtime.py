"""What the Python runtime costs, as ratios to plain pyopencl in the same process.

Run it as `ci/on DRIVER python -m benchmarks.runtime`. llvmpipe needs a free core.
"""

import os
from functools import partial

# Every build is a first build. This has to be set before a driver is loaded.
os.environ["MESA_SHADER_CACHE_DISABLE"] = "true"
os.environ["POCL_KERNEL_CACHE"] = "0"

import numpy
import pyopencl as cl

import globargs
from benchmarks.timing import print_rows, ratio, timed
from globargs.runtime import Program
from tests.support import drivers, tools

# One work-group, so that the time does not depend on how the driver's threads happen to collide.
WORK_ITEMS = 64
# A run is shorter than a time slice, so that some are undisturbed even on a busy machine.
LAUNCHES = 50
ZEROS = 256 << 20

# Each is: globals, the same as parameters, and a kernel body.
KERNELS = {
    "table lookup": (
        "__constant__ int table[256] = {1};",
        "int *table",
        "size_t i = get_global_id(0); int x = i;"
        "for (int n = 0; n < 8192; n++) x += table[(x + n) & 255]; out[i] = x;",
    ),
    "atomic counter": (
        "__device__ int counter[1];",
        "int *counter",
        "for (int n = 0; n < 4096; n++) out[get_global_id(0)] = atomicAdd(counter, 1);",
    ),
}


def lowered(source):
    return globargs.lower(tools.translate(tools.compile_hip(source)), convert_all=True).module


def by_hand(source):
    """Lowering only drops the compiler's bookkeeping variable, which rusticl would refuse."""
    module = lowered(source)
    assert b"__chip_gvararg_" not in module
    return module


def svm(queue, size):
    allocation = cl.SVMAllocation(queue.context, size, 128, cl.svm_mem_flags.READ_WRITE)
    cl.enqueue_svm_memfill(queue, allocation, numpy.zeros(16, numpy.uint8)).wait()
    return allocation


def kernel_time(context, variables, parameters, body):
    queue = cl.CommandQueue(context)
    program = Program(context, lowered(f"{variables} KERNEL k(int *out) {{ {body} }}")).build()
    module = by_hand(f"KERNEL k(int *out, {parameters}) {{ {body} }}")
    peer = cl.Kernel(cl.Program(context, module).build(), "k")
    (variable,) = program.globals.values()
    own, out = svm(queue, 1024), svm(queue, 4 * WORK_ITEMS)
    cl.enqueue_copy(queue, own, variable.read(queue), byte_count=variable.size)

    def run(kernel, *arguments):
        return timed(lambda: kernel(queue, (WORK_ITEMS,), (WORK_ITEMS,), *arguments).wait())()

    return ratio(partial(run, program.k, out), partial(run, peer, out, own), 4)


def launch_cost(context, count):
    """The peer has the same layout: one allocation, with a pointer into it for each global."""
    queue = cl.CommandQueue(context)
    names = [f"g{index:02}" for index in range(count)]
    body = f"{{ *out = {' + '.join(f'*{name}' for name in names)}; }}"
    variables = "".join(f"__device__ int {name}[1];" for name in names)
    ours = Program(context, lowered(f"{variables} KERNEL k(int *out) {body}")).build().k
    module = by_hand(f"KERNEL k(int *out, {', '.join(f'int *{name}' for name in names)}) {body}")
    peer = cl.Kernel(cl.Program(context, module).build(), "k")
    arena = svm(queue, 128 * count)
    for index in range(count):
        peer.set_arg(1 + index, cl.SVM(arena.buf[128 * index :]))
    out = cl.Buffer(context, cl.mem_flags.READ_WRITE, 4)

    def through_runtime():
        for _ in range(LAUNCHES):
            ours(queue, (1,), None, out)
        queue.finish()

    def plain():
        for _ in range(LAUNCHES):
            peer.set_arg(0, out)
            cl.enqueue_nd_range_kernel(queue, peer, (1,), None)
        queue.finish()

    return ratio(timed(through_runtime), timed(plain), 4)


def load_time(context, source, size):
    """From a lowered module to a kernel that is ready to launch."""
    queue, module = cl.CommandQueue(context), lowered(source)

    def plain():
        kernel = cl.Kernel(cl.Program(context, module).build(), "k")
        kernel.set_arg(1, memory := svm(queue, size))
        return kernel, memory

    return ratio(timed(lambda: Program(context, module).build().k), timed(plain), 4)


def many_globals(context, count=1000):
    variables = "".join(f"__device__ int g{index} = {index};" for index in range(count))
    body = "".join(f"g{index} += *out;" for index in range(count))
    return load_time(context, f"{variables} KERNEL k(int *out) {{ {body} }}", 4 * count)


def many_zeros(context):
    source = f"__device__ char zeros[{ZEROS}]; KERNEL k(int *out) {{ *out = zeros[*out]; }}"
    return load_time(context, source, ZEROS)


def measure():
    """Rows of (measure, ratio, target), for the driver that `ci/on` selected."""
    driver = drivers.current()
    context = cl.Context([drivers.device(driver)])
    rows = []
    if driver != "radeonsi":  # Mesa's DRM shim executes nothing.
        for name, parts in KERNELS.items():
            rows.append((f"Kernel time, {name}", kernel_time(context, *parts), 1.02))
    rows += [(f"Launch, {count} globals", launch_cost(context, count), 1.1) for count in (8, 64)]
    rows.append(("Loading 1,000 globals", many_globals(context), 1.2))
    rows.append(("Loading 256 MB of zeros", many_zeros(context), 1.2))
    return rows


if __name__ == "__main__":
    print_rows(measure())
