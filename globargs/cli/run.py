"""`globargs run`."""

from types import SimpleNamespace

from globargs import layer
from globargs.cli.console import Console


def main(options: SimpleNamespace, console: Console) -> int:
    layer.run(options.child)
    return 0  # Not reached: the process has become the program.
