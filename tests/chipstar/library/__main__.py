"""Sweeps HIP's device library on the current driver, with the chipStar that $HIPCC names."""

import argparse
import re
import sys
import tempfile
from pathlib import Path

from tests.chipstar.library import sweep

_IN_ONE_PROGRAM = 192


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="only functions that match this")
    parser.add_argument("--without-wrap", action="store_true", help="build with plain hipcc")
    parser.add_argument("-O", dest="level", default="2", help="the level of optimisation")
    options = parser.parse_args()
    functions = [each for each in sweep.functions() if re.search(options.pattern, str(each))]
    wrong = {}
    for first in range(0, len(functions), _IN_ONE_PROGRAM):
        some = functions[first : first + _IN_ONE_PROGRAM]
        with tempfile.TemporaryDirectory() as folder:
            sweep.build(some, Path(folder), wrapped=not options.without_wrap, level=options.level)
            wrong |= sweep.mistakes(some, Path(folder))
    for function, mistakes in wrong.items():
        arguments, got, want = mistakes[0]
        print(f"{function}: {len(mistakes)} wrong; {arguments} gives {got}, not {want}")
    print(f"{len(functions) - len(wrong)} of {len(functions)} functions are right")
    return bool(wrong)


sys.exit(main())
