"""Timing against a peer, and printing the ratios."""

import contextlib
import ctypes
import gc
import os
import random
import resource
import shutil
import statistics
import subprocess
import sys
import time

from tests.support import tools
from tests.support.drivers import CHECKOUT

_SET_CHILD_SUBREAPER = 36


def ratio(ours, peer, seconds, least_rounds=7):
    """The median over rounds of one's time over the other's. Both return how long they took.

    A shared machine changes speed from minute to minute, so only neighbouring runs compare well.
    """
    order, ratios = [ours, peer], []
    deadline = time.monotonic() + seconds
    while len(ratios) < least_rounds or time.monotonic() < deadline:
        took = {run: run() for run in order}
        ratios.append(took[ours] / took[peer])
        # A fixed order can fall into step with the scheduler, always to the same side's cost.
        random.shuffle(order)
    return statistics.median(ratios)


def timed(function):
    def run():
        gc.disable()
        start = time.perf_counter()
        result = function()
        seconds = time.perf_counter() - start
        gc.enable()
        del result
        return seconds

    return run


def install(folder):
    """As a user has it. An editable install would slow the peer, Python's own start, as well."""
    source = folder / "source"
    shutil.copytree(CHECKOUT / "globargs", source / "globargs")
    for name in "pyproject.toml", "README.md", "LICENSE":
        shutil.copy(CHECKOUT / name, source)
    tools.run(sys.executable, "-m", "venv", folder / "venv")
    tools.run(folder / "venv/bin/pip", "install", "--no-deps", source)
    os.environ.pop("PYTHONPATH", None)
    return folder / "venv/bin/globargs"


def on_rusticl(program):
    """The layer's helper loads the driver too, so it needs this Python, which can."""
    return ["env", f"GLOBARGS_LAYER_PYTHON={sys.executable}", "with-rusticl", program]


def process(*command):
    return timed(lambda: subprocess.run(command, check=True))


def processor_time_of(function):
    """Counts the time of the processes that `function` starts, and of their orphans."""
    # The layer's helper is such an orphan.
    ctypes.CDLL(None).prctl(_SET_CHILD_SUBREAPER, 1, 0, 0, 0)

    def used():
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    def run():
        before = used()
        function()
        with contextlib.suppress(ChildProcessError):
            while True:
                os.wait()
        return used() - before

    return run


def processor_time(*command):
    return processor_time_of(lambda: subprocess.run(command, check=True))


def peak_memory(*command):
    """In bytes, of the process or of a child."""
    # A child of this large process would start out with its peak.
    measure = "import resource as r, subprocess as s, sys; s.run(sys.argv[1:], check=True); "
    measure += "print(r.getrusage(r.RUSAGE_CHILDREN).ru_maxrss)"
    return 1024 * int(tools.run(sys.executable, "-c", measure, *command))


def print_rows(rows):
    """Each as it comes, since some take minutes."""
    print(" Ratio  Target  Measure")
    for name, found, target in rows:
        print(f"{found:6.2f}  {target:6}  {name}{' (missed)' * (found > target)}", flush=True)
