"""Gives one kernel `k` to the bare driver, and prints how far it gets. The process may die.

Standard input is SPIR-V or OpenCL C, and the arguments are the size of the one work-group and the
number of launches. The kernel gets a buffer of zeros, and null for any further parameter.
With $FREED_SVM, that many bytes of SVM are freed just before a buffer of the same size is made.
"""

import array
import os
import resource
import signal
import sys

import pyopencl as cl

_PROCESSOR_SECONDS = 3
_SPIRV = b"\x03\x02\x23\x07"


def main(items, launches, code):
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    context = cl.create_some_context(interactive=False)
    queue, (device,) = cl.CommandQueue(context), context.devices
    signal.setitimer(signal.ITIMER_PROF, _PROCESSOR_SECONDS)
    program = cl.Program(context, code if code.startswith(_SPIRV) else code.decode())
    try:
        kernel = program.build("-cl-std=CL3.0", cache_dir=False).k
    except cl.Error as error:
        print("refused:", error)
        return
    largest = kernel.get_work_group_info(cl.kernel_work_group_info.WORK_GROUP_SIZE, device)
    subgroup = kernel.get_sub_group_info(
        device, cl.kernel_sub_group_info.MAX_SUB_GROUP_SIZE_FOR_NDRANGE, [items]
    )
    print(f"built: {largest} of {device.max_work_group_size} items, subgroups of {subgroup}")
    if freed := int(os.environ.get("FREED_SVM", 0)):
        cl.SVMAllocation(context, freed, 0, cl.svm_mem_flags.READ_WRITE).release()
    values = array.array("i", bytes(32))
    buffer = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=bytes(freed or 32))
    for _ in range(launches):
        kernel(queue, (items,), (items,), buffer, *[None] * (kernel.num_args - 1))
    cl.enqueue_copy(queue, values, buffer)
    print("values:", *values)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]), sys.stdin.buffer.read())
