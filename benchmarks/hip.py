"""Real HIP programs: what `wrap` adds to compiling, and how start-up grows with the globals.

Run it as `HIPCC=/path/to/hipcc ci/on llvmpipe python -m benchmarks.hip`.
"""

import os
import random
import sys
import tempfile
from pathlib import Path

from benchmarks.timing import (
    install,
    on_rusticl,
    peak_memory,
    print_rows,
    process,
    processor_time,
    ratio,
)
from tests.support import drivers, hipcc, tools

PROGRAMS = drivers.CHECKOUT / "tests/chipstar/hipcc"
MAIN = "int main() {{ CHECK(result_of(k) == {}); }}"


def variables(count):
    declared = "".join(f"__device__ int g{n} = {n + 1};" for n in range(count))
    total = "+".join(f"g{n}" for n in range(count))
    kernel = f"__global__ void k(long *out) {{ *out = {total}; }}"
    return declared + kernel + MAIN.format(count * (count + 1) // 2)


def rows_of_numbers(size):
    """An initialiser and its last number. It has rows, since SPIR-V limits one constant."""
    pick = random.Random(1)
    rows = [[pick.getrandbits(31) for _ in range(1000)] for _ in range(size // 4000)]
    return str(rows).replace("[", "{").replace("]", "}"), len(rows) - 1, rows[-1][-1]


def table(size):
    numbers, row, last = rows_of_numbers(size)
    kernel = f"__global__ void k(long *out) {{ *out = table[{row} - threadIdx.x][999]; }}"
    return f"__device__ int table[][1000] = {numbers};" + kernel + MAIN.format(last)


def wrapped(script, source, path):
    path.with_suffix(".hip").write_text(f'#include "check.h"\n{source}\n')
    tools.run(script, "wrap", hipcc.HIPCC, "-O2", "-I", PROGRAMS, f"{path}.hip", "-o", path)
    return hipcc.command(path)


def as_opencl(script, size, folder):
    numbers, row, _ = rows_of_numbers(size)
    kernel = f"kernel void k(global int *out) {{ *out = table[{row} - get_global_id(0)][999]; }}"
    (folder / "table.cl").write_text(f"global int table[][1000] = {numbers}; {kernel}")
    host = folder / "start"
    tools.run("cc", "-O2", Path(__file__).with_name("start.c"), "-o", host, "-lOpenCL")
    return [script, "run", *on_rusticl(host), folder / "table.cl", "-cl-std=CL2.0"]


def start_up(script, folder):
    one = processor_time(*wrapped(script, variables(1), folder / "one"))
    for what, source in ("300 variables", variables(300)), ("800 kB of data", table(800_000)):
        ours = processor_time(*wrapped(script, source, folder / "many"))
        yield f"Warm start with {what}, to one variable", ratio(ours, one, 0), 4.5
    one, ours = ([script, "run", *hipcc.command(folder / name)] for name in ("one", "many"))
    found = ratio(processor_time(*ours), processor_time(*one), 0)
    yield "The same with 800 kB, both under `run`", found, 2
    ours = wrapped(script, table(4_000_000), folder / "large")
    peer = as_opencl(script, 4_000_000, folder)
    yield "4 MB, to OpenCL C: time", ratio(processor_time(*ours), processor_time(*peer), 0), 5
    yield "4 MB, to OpenCL C: memory", peak_memory(*ours) / peak_memory(*peer), 3


def compiling(script, folder):
    for name in "statics", "spaces", "float_atomics":
        plain = (hipcc.HIPCC, "-O2", "-w", "-c", PROGRAMS / f"{name}.hip", "-o", folder / "out.o")
        found = ratio(process(script, "wrap", *plain), process(*plain), 0)
        yield f"`wrap hipcc` on {name}.hip, to hipcc", found, 1.15


def measure():
    """Rows of (measure, ratio, target)."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        script = install(folder)
        os.environ["XDG_CACHE_HOME"] = name
        return [*start_up(script, folder), *compiling(script, folder)]


if __name__ == "__main__":
    if not hipcc.HIPCC:
        sys.exit("This benchmark needs chipStar: set HIPCC to its hipcc.")
    print_rows(measure())
