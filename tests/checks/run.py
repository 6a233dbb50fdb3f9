"""Runs the sweep on the current driver, and prints each case that is not right.

ci/sweep DRIVER [PATTERN] [--seed N] [--show]
"""

import argparse
import re
import sys
from collections import Counter

from globargs.checks import batch, cases, selection, sweep
from globargs.checks.device import Device


def main():
    parser = argparse.ArgumentParser(prog="ci/sweep DRIVER")
    parser.add_argument("pattern", nargs="?", default="", help="a regular expression for names")
    parser.add_argument("--family", choices=cases.FAMILIES, action="append")
    parser.add_argument("--seed", type=int, default=0, help="picks operands and vector widths")
    parser.add_argument("--covering", action="store_true", help="only the part that CI runs")
    parser.add_argument("--show", action="store_true", help="print the assembly, and run nothing")
    parser.add_argument("--seconds", type=int, default=120, help="after which a kernel has hung")
    options = parser.parse_args()
    chosen = [
        case
        for family in options.family or cases.FAMILIES
        for case in (
            selection.covering(family, options.seed)
            if options.covering
            else cases.FAMILIES[family]()
        )
        if re.search(options.pattern, case.name)
    ]
    if options.show:
        print(batch.assembly([sweep.written(case, options.seed) for case in chosen]), end="")
        return 0
    counts = Counter()
    with Device(0, 0, options.seconds) as device:
        for result in sweep.run(device, chosen, options.seed):
            counts[result.status] += 1
            if result.status != "right":
                print(f"{result.status:8}{result.name}: {result.detail}", flush=True)
    print(", ".join(f"{count} {status}" for status, count in counts.items()))
    return int(any(counts[status] for status in ("wrong", "failed")))


if __name__ == "__main__":
    sys.exit(main())
