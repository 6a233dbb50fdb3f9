"""Finding and running the external programs that globargs uses."""

import contextlib
import os
import re
import resource
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from typing import BinaryIO

from globargs.support.errors import Error
from globargs.support.names import printable

_BASE_SECONDS = 30
_BASE_OUTPUT_BYTES = 256 << 20
_BASE_MEMORY_BYTES = 2 << 30
_LIMIT_SIGNALS: dict[int, str] = {
    signal.SIGXCPU: "took far longer than a module of this size needs",
    signal.SIGXFSZ: "wrote far more than a module of this size holds",
}


class ToolFailure(Exception):
    """A program refused its input or died. The message is the line that says why."""

    def __init__(self, message: str, output: str = "", *, crashed: bool = False) -> None:
        super().__init__(message)
        self.output = output
        self.crashed = crashed


def require(name: str, package: str) -> str:
    path = shutil.which(name)
    if path is None:
        raise Error(f"{name} is needed but is not on PATH", f"install {package}")
    return path


def python_command(module: str) -> tuple[str, ...]:
    """Runs `main()` of one of our modules. Unlike `-m`, it imports nothing from the directory."""
    home = os.path.normpath(os.path.join(os.path.abspath(__file__), "..", "..", ".."))
    code = f"import sys; sys.path[0] = {home!a}; from {module} import main; sys.exit(main())"
    return (sys.executable, "-c", code)


def run(command: Sequence[str], data: bytes = b"") -> tuple[bytes, str]:
    """Feeds `data` to a program, and returns its output and its warnings."""
    name = os.path.basename(command[0])
    # Sound input needs well under a second a megabyte.
    seconds = _BASE_SECONDS + len(data) // 100_000
    with spool_file(data) as source, spool_file() as output, spool_file() as diagnostics:
        try:
            child = subprocess.Popen(
                command,
                stdin=source,
                stdout=output,
                stderr=diagnostics,
                env={**os.environ, "LLVM_DISABLE_SYMBOLIZATION": "1"},
            )
        except OSError as error:
            raise Error(f"cannot run {command[0]}: {error.strerror}", "reinstall it") from None
        with child:
            try:
                _limit_for_input(child.pid, len(data), seconds)
                child.wait()
            finally:
                child.kill()
        diagnostics.seek(0)
        messages = diagnostics.read(1 << 20).decode("utf-8", "replace")
        if child.returncode == 0:
            return contents(output), messages
    _blame_environment(name, child.returncode, messages)
    if child.returncode > 0 or "LLVM ERROR" in messages:
        raise ToolFailure(f"{name}: {summary(messages) or f'status {child.returncode}'}", messages)
    cause = _LIMIT_SIGNALS.get(-child.returncode, f"crashed: {signal.strsignal(-child.returncode)}")
    raise ToolFailure(f"{name} {cause}", messages, crashed=True)


def _blame_environment(name: str, status: int, messages: str) -> None:
    """A failure that says nothing about the input must not be reported as the input's."""
    if -status in (signal.SIGKILL, signal.SIGTERM, signal.SIGHUP, signal.SIGINT):
        cause = f"{name} was killed by {signal.Signals(-status).name}"
        raise Error(cause, "check that the machine has memory to spare, and try again")
    if re.search("No space left on device|Disk quota exceeded", messages):
        raise Error(f"{name} found the disk full", "free some space, or set TMPDIR")
    is_limited = resource.getrlimit(resource.RLIMIT_FSIZE)[0] != resource.RLIM_INFINITY
    if is_limited and (
        -status == signal.SIGXFSZ or re.search("File (size limit|too large)", messages)
    ):
        raise Error(f"{name} wrote more than `ulimit -f` allows", "raise that limit")


def contents(file: BinaryIO) -> bytes:
    file.seek(0)
    return file.read()


def spool_file(data: bytes = b"") -> BinaryIO:
    """Unlike a pipe, it needs no one to drain it, and the kernel can limit its size."""
    file = tempfile.TemporaryFile()  # noqa: SIM115
    file.write(data)
    file.seek(0)
    return file


def _limit_for_input(process: int, input_size: int, seconds: int) -> None:
    """Corrupt or crafted bitcode can make LLVM loop, or allocate and print without end."""
    limits = {
        resource.RLIMIT_CPU: seconds,
        resource.RLIMIT_FSIZE: _BASE_OUTPUT_BYTES + 100 * input_size,
        resource.RLIMIT_DATA: _BASE_MEMORY_BYTES + 1000 * input_size,
        resource.RLIMIT_CORE: 0,
    }
    limit(process, limits)


def limit(process: int, limits: Mapping[int, int]) -> None:
    """Lowers them for a process, which is this one if it is 0."""
    for kind, wanted in limits.items():
        soft, hard = resource.getrlimit(kind)
        if soft == resource.RLIM_INFINITY or soft > wanted:
            with contextlib.suppress(ProcessLookupError, PermissionError):  # It has ended.
                resource.prlimit(process, kind, (wanted, hard))


def summary(messages: str) -> str:
    """The part of a program's diagnostics that says what is wrong, as one short line."""
    lines = [line.strip() for line in messages.splitlines() if line.strip()]
    start = next((index for index, line in enumerate(lines) if "error" in line.lower()), 0)
    text = " ".join(lines[start : start + 1])
    if text.endswith((":", "!")):
        text = " ".join(lines[start : start + 2])
    for noise in ("<stdin>:", "error: "):
        text = text.replace(noise, "")
    program, separator, rest = text.partition(": ")
    if separator and os.path.basename(program).startswith(("llvm-", "clang")):
        text = rest
    return printable(text.strip())[:300]
