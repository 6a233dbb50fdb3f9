"""`globargs env`."""

import os
import shlex
from types import SimpleNamespace

from globargs.cli.console import Console
from globargs.layer import permanent
from globargs.support.errors import Error

_SYSTEMD_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "%": "%%", "\n": "\\n"})


def _line(form: str, name: str, value: str) -> str:
    if form == "shell":
        return f"export {name}={shlex.quote(value)}"
    if form == "systemd":
        return f'Environment="{name}={value.translate(_SYSTEMD_ESCAPES)}"'
    if "\n" in value:
        raise Error(f"the value of {name} holds a line break", "choose another --format")
    return f"{name}={value}"


def main(options: SimpleNamespace, console: Console) -> int:
    lines = [_line(options.format, *setting) for setting in permanent.settings().items()]
    console.write("-", os.fsencode("\n".join(lines) + "\n"))
    return 0
