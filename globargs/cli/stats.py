"""`globargs stats`."""

from types import SimpleNamespace

from globargs.cli.console import Console
from globargs.stats import measure


def main(options: SimpleNamespace, console: Console) -> int:
    measured = measure.measure(console.read(options.input), options.gpu)
    console.print(measured if options.json else measure.as_text(measured))
    return 0
