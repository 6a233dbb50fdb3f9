"""Checks seeded random programs against the same source run on the host."""

import argparse
import itertools
import random
import sys
import tempfile
from pathlib import Path

from tests.harness import cells, generate, generate_layouts, matrix, table
from tests.harness.cells import Cell, Column

# Each route's modes that convert everything.
_MODES = {
    "llvm": ("all", "all", "target", "pack", "opt", "further", "runtime"),
    "spirv": ("all", "target", "pack", "runtime", "layer-py"),
}
_REPAIRED = ("target", "runtime", "layer-py")
_VALIDATED = ("all", "pack", "opt")


def choose(seed, route, driver, *, recursive=False):
    """The program for a seed and a route, and its cell. Both depend on nothing else."""
    chooser = random.Random(f"cell {seed}")
    build, mode = chooser.choice(cells.BUILDS), chooser.choice(_MODES[route])
    if recursive:
        mode = chooser.choice([mode for mode in _MODES[route] if mode in _REPAIRED])
    if mode in cells.LAYER_HOSTS and driver not in cells.EXECUTING_RUSTICL:
        mode = "runtime"
    if build.llvm == 15 and (build.level == "O2" or mode == "opt") and mode in _VALIDATED:
        mode = "target"  # llvm-spirv 15 orders blocks invalidly, and only this mode mends that.
    if build.back_end:
        mode = "target"
    is_lowered_first = route == "llvm" and mode != "further"
    prints = route == "llvm" or build.llvm != 15
    # The other producers crash on pointers to functions, or write invalid modules.
    is_sound = route == "llvm" or build.llvm == 19
    tables = is_sound and mode in _REPAIRED
    if seed % 4 == 3 and not recursive:
        program = generate_layouts.program(seed)
    else:
        program = generate.program(
            seed, cycles=is_lowered_first, prints=prints, tables=tables, recurses=mode in _REPAIRED
        )
    return program, Cell(program.name, build, Column(route, mode), driver)


def main():
    parser = argparse.ArgumentParser(prog="ci/random-programs", description=__doc__)
    parser.add_argument("--count", type=int, default=40, help="programs for each route")
    parser.add_argument("--seed", type=int, default=0, help="of the first program")
    parser.add_argument("--routes", nargs="+", choices=_MODES, default=list(_MODES))
    parser.add_argument(
        "--drivers", nargs="+", choices=cells.DRIVERS, default=cells.EXECUTING_RUSTICL
    )
    parser.add_argument("--recursive", action="store_true", help="only programs that recurse")
    parser.add_argument("--show", action="store_true", help="print the first program, and stop")
    parser.add_argument("-j", "--processes", type=int, default=matrix.PROCESSES)
    options = parser.parse_args()
    if options.show:
        first = options.seed, options.routes[0], options.drivers[0]
        print(choose(*first, recursive=options.recursive)[0].source)
        return 0

    selection = {}
    seeds = range(options.seed, options.seed + options.count)
    for seed, route, driver in itertools.product(seeds, options.routes, options.drivers):
        program, cell = choose(seed, route, driver, recursive=options.recursive)
        selection.setdefault(program, []).append(cell)
    with tempfile.TemporaryDirectory(prefix="globargs-random-") as scratch:
        prepared = matrix.prepare_all(selection, Path(scratch), options.processes)
        outcomes = matrix.run_all(prepared, Path(scratch), options.processes)
    return table.print_verdict(outcomes)


if __name__ == "__main__":
    sys.exit(main())
