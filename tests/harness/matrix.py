"""Runs the test programs by every route, in every mode, on every driver."""

import argparse
import fnmatch
import itertools
import os
import sys
import tempfile
import time
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from tests.harness import cells, huge, programs, replay, runner, table
from tests.harness.prepare import prepare
from tests.harness.runner import Job
from tests.support import drivers, tools

PROCESSES = min(len(os.sched_getaffinity(0)), 8)


def prepare_all(selection, folder, processes):
    """`selection` gives each program's cells."""
    os.environ.setdefault("GLOBARGS_CI_CACHE", str(tools.cache_folder()))
    with ProcessPoolExecutor(processes) as pool:
        parts = pool.map(prepare, selection, selection.values(), itertools.repeat(folder))
        return {cell: job for part in parts for cell, job in part.items()}


def _host_command(driver, host, folder):
    if host == "runtime":
        return drivers.on(driver, "python", "-m", "tests.harness.hosts.runtime")
    source = Path(__file__).parent / "hosts" / "plain.c"
    if host == "c":
        tools.run("gcc", "-Wall", "-Wextra", "-Werror", source, "-lOpenCL", "-o", folder / "plain")
        plain = ["with-rusticl", folder / "plain"]
    else:
        plain = ["python", "-m", "tests.harness.hosts.plain"]
    return drivers.on(driver, "globargs", "run", *plain)


def run_all(prepared, folder, processes):
    """By cell, its outcome."""
    groups = defaultdict(dict)
    for cell, job in prepared.items():
        if isinstance(job, Job):
            groups[cell.driver, job.host][cell] = job
    outcomes = dict(prepared)
    for (driver, host), jobs in groups.items():
        start = time.monotonic()
        by_job = runner.run(_host_command(driver, host, folder), jobs.values(), folder, processes)
        outcomes |= {cell: by_job[job] for cell, job in jobs.items()}
        seconds = time.monotonic() - start
        print(f"{driver}, {host} host: {len(jobs)} cells in {seconds:.0f} s", file=sys.stderr)
    return outcomes


def _parser():
    parser = argparse.ArgumentParser(
        prog="ci/matrix",
        description=__doc__,
        epilog="modes:\n" + "\n".join(f"  {mode:9} {text}" for mode, text in cells.MODES.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("programs", nargs="*", default=["*"], help="names or shell patterns")
    parser.add_argument("--drivers", nargs="+", choices=cells.DRIVERS)
    parser.add_argument("--routes", nargs="+", choices=("llvm", "spirv"))
    parser.add_argument("--modes", nargs="+", choices=cells.MODES, metavar="MODE")
    parser.add_argument("--llvm", nargs="+", choices=tools.LLVM_VERSIONS, type=int)
    parser.add_argument("--levels", nargs="+", choices=("O0", "O2"))
    parser.add_argument("--full", action="store_true", help="every build in every column")
    parser.add_argument(
        "--save",
        type=Path,
        metavar="FOLDER",
        help="write modules and answers for `python -m tests.harness.replay`, and run nothing",
    )
    parser.add_argument("-j", "--processes", type=int, default=PROCESSES)
    return parser


def _wanted(cell, options):
    choices = (
        (cell.driver, options.drivers),
        (cell.column.route, options.routes),
        (cell.column.mode, options.modes),
        (cell.build.llvm, options.llvm),
        (cell.build.level, options.levels),
    )
    return all(allowed is None or value in allowed for value, allowed in choices)


def main():
    parser = _parser()
    options = parser.parse_args()
    everything = [*huge.programs(), *programs.load_all()]
    for pattern in options.programs:
        if not fnmatch.filter((program.name for program in everything), pattern):
            parser.error(f"no program is named {pattern}")
    selection = {}
    for program in everything:
        if any(fnmatch.fnmatch(program.name, pattern) for pattern in options.programs):
            candidates = cells.every(program) if options.full else cells.for_ci(program)
            selection[program] = [cell for cell in candidates if _wanted(cell, options)]

    with tempfile.TemporaryDirectory(prefix="globargs-matrix-") as scratch:
        folder = (options.save or Path(scratch)).resolve()
        folder.mkdir(parents=True, exist_ok=True)
        start = time.monotonic()
        prepared = prepare_all(selection, folder, options.processes)
        print(f"compiled and lowered in {time.monotonic() - start:.0f} s", file=sys.stderr)
        if options.save:
            replay.save(prepared, folder)
            ready = runner.Outcome("ok")
            return table.print_verdict(
                {cell: ready if isinstance(job, Job) else job for cell, job in prepared.items()}
            )
        outcomes = run_all(prepared, folder, options.processes)
    table.print_tables(outcomes)
    return table.print_verdict(outcomes)


if __name__ == "__main__":
    sys.exit(main())
