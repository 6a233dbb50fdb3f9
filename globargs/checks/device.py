"""A device behind the layer, in a child process, so that a crash or a hang costs only one job."""

import os
import signal
import subprocess
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from typing import NamedTuple

from globargs import layer
from globargs.support import tools
from globargs.support.errors import Error

SECONDS = 20
HANG, SKIPPED = "did not end", "skipped"
_START_SECONDS = 120


class Job(NamedTuple):
    """A launch of the kernel `k`. It takes the buffer, and may take a read-only copy too."""

    module: bytes
    memory: bytes
    grid: tuple[int, ...]
    block: tuple[int, ...]
    managed: str = ""
    """As in `Setting`."""


class Reply(NamedTuple):
    memory: bytes | None
    """None if the job did not finish."""
    said: str = ""
    """What globargs said about the module, or why the job did not finish."""
    printed: str = ""


class Device:
    def __init__(self, platform: int, number: int, seconds: int = SECONDS) -> None:
        self._arguments = str(platform), str(number)
        self.seconds = seconds
        """After which a job counts as hung."""
        self._environment = layer.environment()
        self._child: tuple[subprocess.Popen[bytes], Connection] | None = None
        self._output, self._errors = tools.spool_file(), tools.spool_file()

    def __enter__(self) -> "Device":
        return self

    def __exit__(self, *_: object) -> None:
        self._stop()
        self._output.close()
        self._errors.close()

    def run(self, job: Job) -> Reply:
        connection = self._connection()
        for file in self._output, self._errors:
            file.seek(0)
            file.truncate()
        connection.send((job, self.seconds))
        outcome = self._receive(connection, self.seconds)
        errors = tools.contents(self._errors).decode(errors="replace")
        ours = [line for line in errors.splitlines() if line.startswith("globargs: ")]
        if isinstance(outcome, str):
            return Reply(None, " ".join(ours) or f"{outcome} {tools.summary(errors)}".strip())
        return Reply(outcome, " ".join(ours), tools.contents(self._output).decode(errors="replace"))

    def _connection(self) -> Connection:
        if self._child is None:
            ours, theirs = Pipe()
            command = tools.python_command("globargs.checks.child")
            with theirs:
                process = subprocess.Popen(
                    [*command, str(theirs.fileno()), *self._arguments],
                    stdin=subprocess.DEVNULL,
                    stdout=self._output,
                    stderr=self._errors,
                    env=self._environment,
                    pass_fds=[theirs.fileno()],
                    start_new_session=True,
                )
            self._child = process, ours
            if why := self._receive(ours, _START_SECONDS):
                raise Error(
                    f"the device cannot be used under `globargs run`: {why!s}",
                    "see what `globargs doctor` says",
                )
            return ours
        return self._child[1]

    def _receive(self, connection: Connection, seconds: float) -> bytes | str:
        """The buffer, or why there is none."""
        try:
            if connection.poll(seconds):
                outcome: bytes | str = connection.recv()
                return outcome
        except (EOFError, ConnectionError):
            status = self._stop(grace=5)
            return f"crashed ({signal.strsignal(-status) if status < 0 else f'status {status}'})"
        self._stop()
        return f"{HANG} in {seconds:g} s"

    def _stop(self, grace: float = 0) -> int:
        if self._child is None:
            return 0
        (process, connection), self._child = self._child, None
        try:
            process.wait(grace)
        except subprocess.TimeoutExpired:
            # The layer's helper is in the same group.
            os.killpg(process.pid, signal.SIGKILL)
        connection.close()
        return process.wait()
