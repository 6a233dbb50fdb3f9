"""`globargs stats`."""

from types import SimpleNamespace

from globargs.cli.console import Console
from globargs.runtime import stats


def main(options: SimpleNamespace, console: Console) -> int:
    measured = stats.measure(console.read(options.input), options.gpu)
    console.print(measured if options.json else stats.as_text(measured))
    return 0
