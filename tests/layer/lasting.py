"""A pyopencl program that does what a helper which stays has to survive. It is given the cache."""

import contextlib
import itertools
import os
import signal
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy
import pyopencl as cl

warnings.simplefilter("ignore")
context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
numbers = itertools.count(1)


def build_and_check(_=None):
    number = next(numbers)
    source = f"global int n = {number}; kernel void k(global int *out) {{ *out = n; }}"
    program = cl.Program(context, source).build(["-cl-std=CL3.0"])
    out, value = cl.Buffer(context, cl.mem_flags.READ_WRITE, 4), numpy.zeros(1, numpy.int32)
    cl.Kernel(program, "k")(queue, (1,), None, out)
    cl.enqueue_copy(queue, value, out)
    assert value == number


def is_refused_by_name(name):
    """This needs none of the driver's threads, which a fork leaves behind."""
    source = f"extern global int {name}; kernel void k(global int *out) {{ *out = {name}; }}"
    try:
        cl.Program(context, source).build(["-cl-std=CL3.0"])
    except cl.Error as error:
        return name in str(error)
    return False


def helpers():
    """The process that has our socket, and its child with the compiler."""
    found = {}
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            *_, script, cache, _ = ["", "", *(process / "cmdline").read_text().split("\0")]
            if script.endswith("main.py") and cache == sys.argv[1]:
                found[int(process.name)] = os.readlink(process / "fd/0").split(":")[0]
    return sorted(found, key=found.get, reverse=True)


def descriptors():
    return {int(path.name) for path in Path("/proc/self/fd").iterdir() if path.is_socket()}


reading, writing = os.pipe()
os.set_inheritable(writing, True)
before = descriptors()
build_and_check()
first = helper, compiler = helpers()
build_and_check()
assert helpers() == first

# It holds no pipe of ours open, and is not among the children that we could wait for.
os.close(writing)
assert os.read(reading, 1) == b""
with contextlib.suppress(ChildProcessError):
    raise AssertionError(os.waitpid(-1, os.WNOHANG))

os.kill(compiler, signal.SIGSEGV)
build_and_check()
assert helpers()[0] == helper
os.kill(helper, signal.SIGKILL)
build_and_check()

# Its socket's number now stands for a file of ours.
(socket,) = descriptors() - before
os.dup2(os.open("own", os.O_RDWR | os.O_CREAT), socket)
build_and_check()
assert os.fstat(socket).st_size == 0

child = os.fork()
all_named = all(is_refused_by_name(f"absent_{os.getpid()}_{n}") for n in range(4))
if not child:
    os._exit(not all_named)
assert all_named
assert os.waitpid(child, 0)[1] == 0

with ThreadPoolExecutor(2) as pool:
    list(pool.map(build_and_check, range(6)))
print(*helpers())
