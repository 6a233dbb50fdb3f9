"""Runs OpenCL C that globargs never sees, in a process of its own: a fault ends that process."""

import os
import pickle
import subprocess
import sys
from typing import NamedTuple

import numpy

from tests.support import drivers, tools


class Launch(NamedTuple):
    source: str
    """Its kernel is `k`."""
    arrays: tuple
    """One for each parameter, which gets a buffer with these contents. An array may repeat."""
    items: int = 1
    group: int | None = None


def start(driver, module, stdin=b"", **settings):
    """The finished process of `python -m MODULE`."""
    return subprocess.run(
        drivers.on(driver, "python", "-m", module),
        input=stdin,
        capture_output=True,
        timeout=tools.TIMEOUT_SECONDS,
        env=os.environ | {name: str(value) for name, value in settings.items()},
    )


def attempt(launches, driver="amd", **settings):
    return start(driver, __name__, pickle.dumps([tuple(each) for each in launches]), **settings)


def run(launches, driver="amd", **settings):
    """For each launch, its arrays afterwards."""
    done = attempt(launches, driver, **settings)
    assert done.returncode == 0, done.stderr.decode()
    return pickle.loads(done.stdout)


def _perform(queue, launch):
    import pyopencl as cl

    flags = cl.mem_flags.COPY_HOST_PTR
    by_array = {
        id(array): cl.Buffer(queue.context, flags, hostbuf=array) for array in launch.arrays
    }
    buffers = [by_array[id(array)] for array in launch.arrays]
    kernel = cl.Program(queue.context, launch.source).build("-w -cl-std=CL3.0").k
    kernel(queue, (launch.items,), launch.group and (launch.group,), *buffers)
    results = [numpy.empty_like(array) for array in launch.arrays]
    for result, buffer in zip(results, buffers, strict=True):
        cl.enqueue_copy(queue, result, buffer)
    return results


def open_queue():
    import pyopencl as cl

    return cl.CommandQueue(cl.Context([drivers.device(drivers.current())]))


if __name__ == "__main__":
    os.environ.update(PYOPENCL_NO_CACHE="1", RUSTICL_FEATURES="fp64")
    queue = open_queue()
    launches = [Launch(*each) for each in pickle.load(sys.stdin.buffer)]
    pickle.dump([_perform(queue, launch) for launch in launches], sys.stdout.buffer)
