"""Finding and running the external programs that globargs uses."""

import os
import shutil
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence

from globargs.errors import Error
from globargs.names import printable


class ToolFailure(Exception):
    """A program refused its input or died. The message is the line that says why."""

    def __init__(self, message: str, output: str = "") -> None:
        super().__init__(message)
        self.output = output


def require(name: str, package: str) -> str:
    path = shutil.which(name)
    if path is None:
        raise Error(f"{name} is needed but is not on PATH", f"install {package}")
    return path


def python_command(module: str) -> tuple[str, ...]:
    """Runs `main()` of one of our modules. Unlike `-m`, it imports nothing from the directory."""
    home = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
    code = f"import sys; sys.path[0] = {home!a}; from {module} import main; sys.exit(main())"
    return (sys.executable, "-c", code)


def run(
    command: Sequence[str], data: bytes = b"", environment: Mapping[str, str] | None = None
) -> tuple[bytes, str]:
    """Feeds `data` to a program, and returns its output and its warnings."""
    name = os.path.basename(command[0])
    # Corrupt bitcode can send LLVM into a loop. Sound input needs under a second a megabyte.
    seconds = 120 + len(data) // 100_000
    try:
        done = subprocess.run(
            command,
            input=data,
            capture_output=True,
            timeout=seconds,
            env={**os.environ, "LLVM_DISABLE_SYMBOLIZATION": "1", **(environment or {})},
        )
    except OSError as error:
        raise Error(f"cannot run {command[0]}: {error.strerror}", "reinstall it") from None
    except subprocess.TimeoutExpired:
        raise ToolFailure(f"{name} did not finish in {seconds} s") from None
    messages = done.stderr.decode("utf-8", "replace")
    if done.returncode < 0 and "LLVM ERROR" not in messages:
        raise ToolFailure(f"{name} crashed ({signal.strsignal(-done.returncode)})")
    if done.returncode:
        raise ToolFailure(
            f"{name}: {summary(messages) or f'exit status {done.returncode}'}", messages
        )
    return done.stdout, messages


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
