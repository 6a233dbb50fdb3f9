"""Running the compiler so that, when we are told to stop, all of it stops."""

import contextlib
import os
import signal
import subprocess
from collections.abc import Sequence
from types import FrameType

from globargs.support import names
from globargs.support.errors import Error

_STOPPING = (signal.SIGHUP, signal.SIGINT, signal.SIGTERM)
_SET_CHILD_SUBREAPER = 36


class Stopped(BaseException):
    def __init__(self, number: int) -> None:
        self.number = number


def run(command: Sequence[str], *, is_quiet: bool = False) -> int:
    """Raises `Stopped` once nothing that the command started is left."""
    received: list[int] = []

    def stop(number: int, _: FrameType | None) -> None:
        received.append(number)
        _adopt_orphans()
        _signal_descendants(signal.SIGKILL if len(received) > 1 else number)

    heeded = [number for number in _STOPPING if signal.getsignal(number) != signal.SIG_IGN]
    handlers = {number: signal.signal(number, stop) for number in heeded}
    try:
        child = _start(command, subprocess.DEVNULL if is_quiet else None)
        if received:
            _signal_descendants(received[0])
        status = child.wait()
        # hipcc dies of the signal and leaves clang running, which may just have started a tool.
        while received and _signal_descendants(signal.SIGKILL):
            os.wait()
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
    if received:
        raise Stopped(received[0])
    return status if status >= 0 else 128 - status


def _start(command: Sequence[str], output: int | None) -> "subprocess.Popen[bytes]":
    try:
        # Open files stay open, for make's job server.
        return subprocess.Popen(command, stdout=output, stderr=output, close_fds=False)
    except OSError as error:
        cause = f"cannot run {names.printable(command[0])}: {error.strerror}"
        raise Error(cause, "install the compiler, or give its full path") from None


def _adopt_orphans() -> None:
    """A process group would do too, but would take the compiler away from the terminal."""
    import ctypes

    ctypes.CDLL(None).prctl(_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def _signal_descendants(number: int) -> bool:
    """Whether there were any."""
    children: dict[int, list[int]] = {}
    for name in filter(str.isdecimal, os.listdir("/proc")):
        try:
            with open(f"/proc/{name}/stat", "rb") as file:
                parent = int(file.read().rpartition(b")")[2].split()[1])
        except (FileNotFoundError, ProcessLookupError, PermissionError):
            continue  # It has ended, or is another user's.
        children.setdefault(parent, []).append(int(name))
    pending = children.get(os.getpid(), [])[:]
    for process in pending:
        pending += children.get(process, ())
        with contextlib.suppress(ProcessLookupError):
            os.kill(process, number)
    return bool(pending)
