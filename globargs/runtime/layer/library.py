"""Compiling the layer on first use, so that installing globargs needs no C compiler."""

import hashlib
import os
import platform
import shlex
import shutil
import tempfile
from pathlib import Path

from globargs.runtime.layer import cache
from globargs.support import tools
from globargs.support.errors import Error

_PREFIX = "libglobargs-layer-"
# The driver's threads may call back into the layer after the loader has closed it.
_FLAGS = ("-std=gnu11", "-O2", "-shared", "-fPIC", "-pthread", "-fvisibility=hidden")
_STAY_LOADED = "-Wl,-z,nodelete"


def is_ours(path: str) -> bool:
    return os.path.basename(path).startswith(_PREFIX)


def build() -> Path:
    """The shared library for these sources, CC and CFLAGS."""
    sources = sorted(Path(__file__).with_name("c").glob("*.[ch]"))
    compiler, flags = _words("CC"), _words("CFLAGS")
    # One home folder may serve machines of several kinds.
    digest = hashlib.sha256(ascii((compiler, flags, _FLAGS, _machine())).encode())
    for source in sources:
        digest.update(source.read_bytes())
    path = cache.folder("layer") / f"{_PREFIX}{digest.hexdigest()[:16]}.so"
    if not _is_intact(path):
        units = [str(source) for source in sources if source.suffix == ".c"]
        _compile([*_compiler(compiler), *_FLAGS, _STAY_LOADED, *flags, *units, "-ldl"], path)
    return path


def _machine() -> tuple[str, ...]:
    return platform.machine(), *platform.libc_ver()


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


def _is_intact(path: Path) -> bool:
    """Loaders skip a damaged layer without a word, so the file ends with its own checksum."""
    try:
        data = path.read_bytes()
    except OSError:
        return False
    return hashlib.sha256(data[:-32]).digest() == data[-32:]


def _compile(command: list[str], path: Path) -> None:
    try:
        with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
            output = Path(scratch, path.name)
            tools.run([*command, "-o", str(output)])
            with output.open("r+b") as file:
                file.write(hashlib.sha256(file.read()).digest())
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
