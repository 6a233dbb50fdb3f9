"""Runs the cells that `ci/matrix --save FOLDER` wrote, on any OpenCL device.

It needs Python, numpy and pyopencl, and no compiler. $PYOPENCL_CTX picks the device.
"""

import argparse
import json
import shlex
import sys
from pathlib import Path

from tests.harness import runner, table
from tests.harness.cells import Build, Cell, Column
from tests.harness.runner import Exchange, Job

_INDEX = "cells.json"


def save(prepared, folder):
    jobs = [(cell, job) for cell, job in prepared.items() if isinstance(job, Job)]
    # Bitcode would need a translator on the other machine.
    jobs = [(cell, job) for cell, job in jobs if tuple(cell.column) != ("llvm", "runtime")]
    (folder / _INDEX).write_text(json.dumps([pair for pair in jobs if pair[1].host == "runtime"]))


def load(folder):
    jobs = {}
    for (program, build, column, driver), fields in json.loads((folder / _INDEX).read_text()):
        job = Job(*fields)
        exchanges = tuple(Exchange(*exchange) for exchange in job.exchanges)
        jobs[Cell(program, Build(*build), Column(*column), driver)] = job._replace(
            exchanges=exchanges
        )
    return jobs


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.harness.replay", description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--python", default=shlex.quote(sys.executable), help="starts each host")
    parser.add_argument("-j", "--processes", type=int, default=2)
    options = parser.parse_args()
    folder = options.folder.resolve()
    command = [*shlex.split(options.python), "-m", "tests.harness.hosts.runtime"]
    host = runner.Host(command, folder)
    try:
        device = bytes.fromhex(host.ask("describe")[1]).decode()
    except runner.HostDied as death:
        parser.exit(1, f"no OpenCL device: {death}\n")
    host.close()
    print(f"Device: {device}. Each table is headed by the driver whose answers it expects.\n")

    jobs = load(folder)
    by_job = runner.run(command, jobs.values(), folder, options.processes)
    outcomes = {cell: by_job[job] for cell, job in jobs.items()}
    table.print_tables(outcomes)
    return table.print_verdict(outcomes)


if __name__ == "__main__":
    sys.exit(main())
