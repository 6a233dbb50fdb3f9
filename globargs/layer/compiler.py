"""Compiling the layer on first use, so that installing globargs needs no C compiler."""

import fcntl
import os
import shlex
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path

from globargs.layer import seal
from globargs.support import tools
from globargs.support.errors import Error

_DIALECT = ("-std=gnu11", "-D_GNU_SOURCE")
_FLAGS = (*_DIALECT, "-O1", "-shared", "-fPIC", "-pthread", "-fvisibility=hidden")
# The driver's threads may call back into the layer after the loader has closed it.
_STAY_LOADED = "-Wl,-z,nodelete"


def build(units: Sequence[str], path: str) -> None:
    """Of several processes that start together, one compiles and the others wait for it."""
    # As one unit, they compile much sooner. So no two may have a static name in common.
    joined = [*(word for unit in units for word in ("-include", unit)), "-x", "c", os.devnull]
    command = [*_compiler(_words("CC")), *_FLAGS, _STAY_LOADED, *_words("CFLAGS"), *joined, "-ldl"]
    folder = os.open(os.path.dirname(path), os.O_RDONLY)
    try:
        fcntl.flock(folder, fcntl.LOCK_EX)
        if not seal.intact(path):
            _compile(command, Path(path))
    finally:
        os.close(folder)


def _words(variable: str) -> list[str]:
    try:
        return shlex.split(os.environ.get(variable, ""))
    except ValueError as error:
        raise Error(f"cannot read {variable}: {error}", "correct it or unset it") from None


def _compiler(chosen: list[str]) -> list[str]:
    if chosen and not shutil.which(chosen[0]):
        raise Error(f"CC names {chosen[0]}, which was not found", "correct it or unset it")
    found = [path for name in ("cc", "gcc", "clang") if (path := shutil.which(name))]
    if not chosen and not found:
        raise Error(
            "the layer is compiled on first use, and there is no C compiler on PATH",
            "install gcc and opencl-c-headers, or set CC",
        )
    return chosen or found[:1]


def _compile(command: list[str], path: Path) -> None:
    try:
        with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
            output = Path(scratch, path.name)
            tools.run([*command, "-o", str(output)])
            with output.open("r+b") as file:
                file.write(seal.checksum(file.read()))
                os.fsync(file.fileno())
            output.replace(path)
    except OSError as error:
        raise Error(f"cannot write {path}: {error.strerror}", "check CC and the disk") from None
    except tools.ToolFailure as failure:
        if "CL/cl_icd.h" in str(failure):
            raise Error(
                "the layer is compiled on first use, and the OpenCL headers are missing",
                "install opencl-c-headers, or put -I and their folder in CFLAGS",
            ) from None
        raise Error(
            f"cannot compile the layer: {failure}",
            "check CC and CFLAGS; it needs the C library's headers and those of OpenCL 3.0",
        ) from None
