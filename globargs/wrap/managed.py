"""Giving a HIP program's host its `__managed__` variables. See docs/chipstar.md."""

import mmap
import os
import tempfile
from collections.abc import Sequence

from globargs.model.managed import NEEDS_RUN
from globargs.pipeline import host_code
from globargs.support import tools
from globargs.support.errors import Error
from globargs.support.names import printable
from globargs.wrap import process, workspace

_SOURCE = os.path.join(os.path.dirname(os.path.abspath(__file__)), "c", "managed.c")


def _link_arguments(folder: str) -> list[str]:
    """Compiles the host's side, and says how to add it to a link."""
    path = os.path.join(folder, "managed.o")
    command = [tools.require("cc", "gcc"), "-O2", "-fPIC", "-c", "-o", path]
    try:
        tools.run([*command, _SOURCE])
    except tools.ToolFailure as failure:
        cause = f"cannot compile the host's side of __managed__ variables: {failure}"
        raise Error(cause, "install the C library's headers") from None
    return [f"-Wl,{path}", "-ldl"]


def complete(command: Sequence[str], path: str) -> None:
    """Looks at what the command wrote. Only then does it show whether the link needs more."""
    use = _use(path)
    if use.lacks_host_side:
        with tempfile.TemporaryDirectory(dir=workspace.folder()) as folder:
            # What it has to say, it has said.
            status = process.run([*command, *_link_arguments(folder)], is_quiet=True)
        if status or _use(path).lacks_host_side:
            raise Error(
                f"could not link the host's side of __managed__ variables into {printable(path)}",
                "put `globargs wrap` right before the compiler that links, and name its inputs",
            )
    if use.is_any:
        workspace.say("warning", f"{printable(path)} {NEEDS_RUN}")


def _use(path: str) -> host_code.ManagedUse:
    with open(path, "rb") as file:
        if file.read(4) != b"\x7fELF":
            return host_code.ManagedUse()
        with mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as content:
            return host_code.managed_use(content)
