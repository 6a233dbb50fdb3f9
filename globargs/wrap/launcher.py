"""`globargs wrap`: running a compiler with our hook in place of the tools of its device step."""

import os
import shlex
import signal
import subprocess
import tempfile
from collections.abc import Sequence

from globargs.support import names, tools
from globargs.support.errors import Error
from globargs.wrap import outputs

FOLDER_VARIABLE = "GLOBARGS_WRAP_FOLDER"
SUBJECT_VARIABLE = "GLOBARGS_WRAP_SUBJECT"

# Clang prefers a translator named for its version, wherever it finds one.
_HOOKED = ("opt", "llvm-spirv", *(f"llvm-spirv-{version}" for version in range(15, 40)))
_FORWARDED = (signal.SIGHUP, signal.SIGINT, signal.SIGTERM)


def launch(command: Sequence[str]) -> int:
    """Returns the compiler's status."""
    if FOLDER_VARIABLE in os.environ:
        return _run(command, {})
    arguments = outputs.expand(command[1:])
    before = outputs.stamps(arguments)
    subject = ", ".join(outputs.sources(arguments) or before or ["device code"])
    with tempfile.TemporaryDirectory(prefix="globargs-wrap-") as folder:
        _install_hook(folder)
        search = os.pathsep.join(filter(None, [folder, os.environ.get("COMPILER_PATH")]))
        variables = {FOLDER_VARIABLE: folder, SUBJECT_VARIABLE: names.printable(subject)}
        status = _run(command, {"COMPILER_PATH": search, **variables})
    for path, stamp in outputs.stamps(arguments).items() if status == 0 else ():
        is_linked_later = "-fgpu-rdc" in arguments
        if stamp != before.get(path) and outputs.has_unlowered_code(
            path, is_linked_later=is_linked_later
        ):
            # Left in place, it would look up to date to make.
            os.unlink(path)
            raise Error(
                f"removed {names.printable(path)}, which held device code that was not lowered "
                "because the hook was never reached for it",
                "compile every object with `globargs wrap`, ahead of any compiler cache, and "
                "with a clang that runs llvm-spirv; or build without wrap and use `globargs lower` "
                "or `globargs run`",
            )
    return status


def _install_hook(folder: str) -> None:
    script = os.path.join(folder, "hook")
    python = shlex.join(tools.python_command("globargs.wrap.hook"))
    with open(script, "wb", opener=lambda path, flags: os.open(path, flags, 0o700)) as file:
        file.write(os.fsencode(f'#!/bin/sh\nexec {python} "${{0##*/}}" "$@"\n'))
    for name in _HOOKED:
        os.symlink("hook", os.path.join(folder, name))


def _run(command: Sequence[str], variables: dict[str, str]) -> int:
    try:
        # Open files stay open, for make's job server.
        child = subprocess.Popen(command, env=os.environ | variables, close_fds=False)
    except OSError as error:
        cause = f"cannot run {names.printable(command[0])}: {error.strerror}"
        raise Error(cause, "install the compiler, or give its full path") from None
    handlers = {
        n: signal.signal(n, lambda number, _: child.send_signal(number)) for n in _FORWARDED
    }
    try:
        status = child.wait()
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
    return status if status >= 0 else 128 - status
