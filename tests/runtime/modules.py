"""The modules that several of these tests load, and small helpers for running them."""

import os
import subprocess
import sys
from functools import cache

import numpy
import pyopencl as cl

import globargs
from tests.support import tools

ONE = ((1,), None)

BASIC = """
__device__ int counter = 5;
__constant__ int coef[4] = {1, 2, 3, 4};
__device__ unsigned char bytes[7] = {1, 2, 3, 4, 5, 6, 7};
__device__ int zeros[3000];
namespace ns { __device__ long total = -1; }

NOINLINE __device__ void bump(int by) { atomicAdd(&counter, by); }
KERNEL add(int by) { bump(by * coef[get_global_id(0) % 4]); }
KERNEL get(int *out, int slot) { out[slot] = counter; }
KERNEL plain(int *out) { out[get_global_id(0)] = get_global_id(0); }
KERNEL dirty() { zeros[2999] = ++ns::total + ++bytes[6]; }
"""

LINKED = """
struct Node { Node *next; int value; };
struct __attribute__((packed)) Odd { char tag; int *target; };
__device__ int values[4] = {10, 20, 30, 40};
__device__ Node tail = {nullptr, 2};
__device__ Node head = {&tail, 1};
__device__ Odd odd = {7, &values[2]};
__device__ int *outside;

KERNEL walk(int *out) { *out = head.value + 10 * head.next->value + 100 * *odd.target; }
KERNEL cut() { head.next = &head; odd.target = values; }
KERNEL leak(int **out) { *out = &values[1]; }
KERNEL follow(int **in, int *out) { *out = **in; }
KERNEL fetch(int *out) { *out = *outside; }
"""


@cache
def spirv(source):
    return tools.translate(tools.compile_hip(source))


@cache
def lowered(source, **options):
    return globargs.lower(spirv(source), convert_all=True, **options).module


def buffer(queue, count=1, dtype=numpy.int32):
    flags = cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR
    return cl.Buffer(queue.context, flags, hostbuf=numpy.zeros(count, dtype))


def contents(queue, source, dtype=numpy.int32, wait_for=None):
    host = numpy.empty(source.size // numpy.dtype(dtype).itemsize, dtype)
    cl.enqueue_copy(queue, host, source, wait_for=wait_for)
    return host.tolist()


def ints(program, queue, name):
    return program.globals[name].read(queue, numpy.int32).tolist()


def python(script, stdin=b"", **environment):
    """Runs a script that has to succeed in a new process, and returns its output and its log."""
    done = subprocess.run(
        [sys.executable, "-c", script],
        input=stdin,
        capture_output=True,
        timeout=tools.TIMEOUT_SECONDS,
        env={**os.environ, **environment},
    )
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout.decode(), done.stderr.decode()
