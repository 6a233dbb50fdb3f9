"""`globargs wrap`."""

from types import SimpleNamespace

from globargs.cli.console import Console
from globargs.wrap import launcher


def main(options: SimpleNamespace, console: Console) -> int:
    return launcher.launch(options.child)
