"""Atomics of 8 and 16 bits, while other threads work on the bytes beside them."""

import numpy
import pytest

from tests.spirv import kernels
from tests.support import tools

pytestmark = pytest.mark.drivers("llvmpipe")

THREADS, CELLS = 160, 5
"""The odd count gives every operation cells at each place in a word."""
SOURCE = """
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#define BUILT_IN __attribute__((overloadable)) T
#define DECLARE(name) BUILT_IN __spirv_Atomic##name(SPACE T *, int, int, T);
EACH(DECLARE)
BUILT_IN __spirv_AtomicCompareExchange(SPACE T *, int, int, int, T, T);
BUILT_IN __spirv_AtomicIIncrement(SPACE T *, int, int);
BUILT_IN __spirv_AtomicIDecrement(SPACE T *, int, int);
#define __spirv_AtomicUp(cell, scope, order, value) __spirv_AtomicIIncrement(cell, scope, order)
#define __spirv_AtomicDown(cell, scope, order, value) __spirv_AtomicIDecrement(cell, scope, order)
static T __spirv_AtomicTriple(SPACE T *cell, int scope, int order, T guess) {
    for (T found;; guess = found) {
        found = __spirv_AtomicCompareExchange(cell, scope, order, order, (T)(guess * 3), guess);
        if (found == guess) return found;
    }
}
#define APPLY(name) *olds++ = __spirv_Atomic##name(cell, 1, 0, values[id]); cell += CELLS;
kernel void k(global T *cells, global T *values, global T *olds, int is_shared) {
    local T shared[ROWS * CELLS];
    T own[ROWS * CELLS];
    int id = get_local_id(0);
    for (int n = 0; n < ROWS * CELLS; n++) own[n] = cells[n];
    if (id < ROWS * CELLS) shared[id] = cells[id];
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    SPACE T *first = WHERE, *cell = first + id % CELLS;
    olds += id * ROWS;
    EACH(APPLY) MORE(APPLY)
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    if (id == 0) for (int n = 0; n < ROWS * CELLS; n++) cells[n] = first[n];
}"""
SPACES = {
    "global": ("global", "cells"),
    "shared": ("local", "shared"),
    "private": ("private", "own"),
    "generic shared": ("generic", "(is_shared ? (T *)shared : (T *)cells)"),
    "generic global": ("generic", "(is_shared ? (T *)shared : (T *)cells)"),
}
TYPES = {"char": "i1", "uchar": "u1", "short": "i2", "ushort": "u2", "half": "f2"}


def operations(dtype):
    """By name, the new value from the old one and the thread's. The second set needs macros."""
    if dtype.kind == "f":
        return {"FAddEXT": numpy.add, "FMinEXT": min, "FMaxEXT": max}, {}
    sign = "S" if dtype.kind == "i" else "U"
    direct = {
        "IAdd": numpy.add,
        "ISub": numpy.subtract,
        "And": numpy.bitwise_and,
        "Or": numpy.bitwise_or,
        "Xor": numpy.bitwise_xor,
        f"{sign}Min": min,
        f"{sign}Max": max,
        "Exchange": lambda old, value: value,
    }
    one, three = dtype.type(1), dtype.type(3)
    return direct, {
        "Up": lambda old, _: numpy.add(old, one),
        "Down": lambda old, _: numpy.subtract(old, one),
        "Triple": lambda old, _: numpy.multiply(old, three),
    }


@pytest.mark.parametrize(
    ("name", "space"),
    [(name, "global") for name in TYPES]
    + [(name, "shared") for name in ("uchar", "short", "half")]
    + [("char", "private"), ("ushort", "generic shared"), ("char", "generic global")],
)
def test_each_thread_finds_what_another_left(queue, name, space):
    dtype, random = numpy.dtype(TYPES[name]), numpy.random.default_rng(1)
    direct, more = operations(dtype)
    rows = direct | more
    macros = {"T": name, "ROWS": len(rows), "CELLS": CELLS}
    macros["SPACE"], macros["WHERE"] = SPACES[space]
    macros["EACH(f)"], macros["MORE(f)"] = (
        " ".join(f"f({each})" for each in names) for names in (direct, more)
    )
    bitcode = tools.compile_opencl(SOURCE, *(f"-D{key}={text}" for key, text in macros.items()))
    module = tools.translate(bitcode, "--spirv-ext=+all,-SPV_INTEL_optnone")
    largest = 20 if dtype.kind == "f" else 1 << 15
    start = random.integers(-largest, largest, (len(rows), CELLS)).astype(dtype)
    values = random.integers(-largest, largest, THREADS).astype(dtype)
    cells, olds = start.copy(), numpy.zeros((THREADS, len(rows)), dtype)
    is_shared = numpy.int32("shared" in space)
    kernels.launch(queue, kernels.build(queue, module), (THREADS,), cells, values, olds, is_shared)

    for row, (operation, new) in enumerate(rows.items()):
        for cell in range(CELLS):
            found, given = olds[cell::CELLS, row], values[cell::CELLS]
            left = list(map(new, found, given))
            if space == "private":
                assert set(found) == {start[row, cell]}, operation
                assert cells[row, cell] == (start[row, cell] if cell else left[0]), operation
            else:
                # No update is lost only if each value that was left was found exactly once.
                taken, put = [*found, cells[row, cell]], [start[row, cell], *left]
                assert sorted(taken) == sorted(put), operation
