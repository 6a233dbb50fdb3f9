"""What `globargs run` costs a C program, as ratios to the same work done by hand.

Run it as `ci/on llvmpipe python -m benchmarks.layer`. A launch ratio is the median over pairs of
batches that run one straight after the other, in one process.
"""

import os
import shlex
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import globargs
from benchmarks.timing import print_rows
from tests.support import drivers, tools

ROUNDS = 400

COUNTING_PYTHON = """#!/bin/sh
echo >> "$0.starts"
exec {python} "$@"
"""


def write_modules(folder, count):
    """The same kernel with globals, and with pointer arguments in their place."""
    indices = range(count)
    variables = "".join(f"__device__ int g{index}[1];" for index in indices)
    parameters = "".join(f", int *g{index}" for index in indices)
    body = "{" + "".join(f"*g{index} += *out;" for index in indices) + "}"
    ours = tools.translate(tools.compile_hip(f"{variables} KERNEL k(int *out) {body}"))
    peer = tools.translate(tools.compile_hip(f"KERNEL k(int *out{parameters}) {body}"))
    paths = folder / "ours.spv", folder / "peer.spv"
    paths[0].write_bytes(ours)
    paths[1].write_bytes(globargs.lower(peer).module)  # This drops the compiler's bookkeeping.
    return paths


def launch(folder, count, rounds, *settings):
    """Each round's time under the layer and by hand."""
    host = drivers.on(drivers.current(), folder / "host", *write_modules(folder, count))
    command = [sys.executable, "-m", "globargs", "run", "env", *settings, *host]
    variables = {**os.environ, "XDG_CACHE_HOME": str(folder)}
    printed = subprocess.check_output([*command, str(count), str(rounds)], env=variables)
    return [tuple(map(float, line.split())) for line in printed.splitlines()]


def python_starts(folder):
    """How often Python starts for a cached build, as a share of how often for a first one."""
    wrapper, starts = folder / "counting-python", folder / "counting-python.starts"
    wrapper.write_text(COUNTING_PYTHON.format(python=shlex.quote(sys.executable)))
    wrapper.chmod(0o700)
    counts = []
    for _ in ("first", "cached"):
        starts.write_text("")
        launch(folder, 2, 1, f"GLOBARGS_LAYER_PYTHON={wrapper}")
        counts.append(starts.stat().st_size)
    return counts[1] / counts[0]


def measure():
    """Rows of (measure, ratio, target), for the driver that `ci/on` selected."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        source = Path(__file__).with_name("layer_launch.c")
        tools.run("cc", "-O2", "-Wall", "-Werror", source, "-o", folder / "host", "-lOpenCL")
        rows = []
        for count, what in ((1, "1 global"), (8, "8 globals"), (64, "64 globals")):
            ratio = statistics.median(ours / peer for ours, peer in launch(folder, count, ROUNDS))
            rows.append((f"Launch under `run`, {what}", ratio, 1.1))
        rows.append(("Python starts, cached build to first build", python_starts(folder), 0))
        return rows


if __name__ == "__main__":
    print_rows(measure())
