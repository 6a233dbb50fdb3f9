"""A pyopencl program that knows nothing of globargs. Pickled jobs in; pickled results out."""

import os
import pickle
import sys
import warnings
from pathlib import Path

import numpy
import pyopencl as cl

warnings.simplefilter("ignore")
context = cl.create_some_context(interactive=False)
(device,) = context.devices
queue = cl.CommandQueue(context)


def make(code, options, constants, headers, linked):
    if isinstance(code, bytes) and code.startswith((b"GLOBRUN", b"rusticl")):
        return cl.Program(context, [device], [code]).build()
    if linked:
        named = [(name, cl.Program(context, text)) for name, text in headers.items()]
        objects = [
            cl.Program(context, unit).compile([options], headers=named) for unit in (code, *linked)
        ]
        return cl.link_program(context, objects)
    program = cl.Program(context, code)
    for number, value in constants:
        program._get_prg().set_specialization_constant(number, value)
    return program.build([options])


def job(
    code, options="-cl-std=CL3.0", *, constants=(), headers=None, linked=(), files=None, cwd="."
):
    """Launches `k` twice. Gives its results, or the build's complaint, and what else is asked."""
    os.chdir(cwd)
    for path, text in (files or {}).items():
        Path(path).write_text(text)
    try:
        program = make(code, options, constants, headers or {}, linked)
    except cl.Error as error:
        return {"log": str(error)}
    kernel = cl.Kernel(program, "k")
    values = numpy.zeros(2, numpy.int64)
    out = cl.Buffer(context, cl.mem_flags.READ_WRITE, 8)
    for index in range(2):
        kernel(queue, (1,), None, out, *[None] * (kernel.num_args - 1))
        cl.enqueue_copy(queue, values[index : index + 1], out)
    result = {
        "values": values.tolist(),
        "binary": program.binaries[0],
        "total_size": program.get_build_info(
            device, cl.program_build_info.GLOBAL_VARIABLE_TOTAL_SIZE
        ),
    }
    if "-cl-kernel-arg-info" in options:
        queries = ("NAME", "TYPE_NAME", "ADDRESS_QUALIFIER", "TYPE_QUALIFIER")
        result["arguments"] = [
            [kernel.get_arg_info(index, getattr(cl.kernel_arg_info, query)) for query in queries]
            for index in range(kernel.num_args)
        ]
    return result


jobs, destination = pickle.load(sys.stdin.buffer)
report = {
    "results": [job(**keywords) for keywords in jobs],
    "max_size": device.max_global_variable_size,
    "features": {feature.name for feature in device.opencl_c_features},
    "extensions": set(device.extensions.split()),
}
Path(destination).write_bytes(pickle.dumps(report))
