"""Reading inputs, and writing outputs so that a failure never harms an existing file."""

import os
import signal
import stat
import sys

from globargs.support.errors import Error

MAX_INPUT_SIZE = 1 << 30
STANDARD_STREAM = "-"


def read(path: str) -> bytes:
    try:
        if path == STANDARD_STREAM:
            if sys.stdin is None or sys.stdin.isatty():
                raise Error("is not a pipe or a file", "pipe a module in, or name its file")
            return _read_limited(sys.stdin.fileno())
        with open(path, "rb") as file:
            return _read_limited(file.fileno())
    except OSError as error:
        raise Error(
            f"cannot be read: {error.strerror}", "check the path and its permissions"
        ) from None


def _read_limited(descriptor: int) -> bytes:
    size = os.fstat(descriptor).st_size
    pieces: list[bytes] = []
    total = 0
    while max(size, total) <= MAX_INPUT_SIZE:
        piece = os.read(descriptor, max(size - total, 1 << 16))
        if not piece:
            return b"".join(pieces)
        pieces.append(piece)
        total += len(piece)
    raise Error(
        "is larger than 1 GiB, the most that globargs reads", "split the program into modules"
    )


def write(path: str, data: bytes) -> None:
    try:
        if path == STANDARD_STREAM:
            if sys.stdout is None:
                raise Error("is closed", "name an output file")
            _write_all(sys.stdout.fileno(), data)
        elif os.path.exists(path) and not os.path.isfile(path):
            # A device or a pipe must be written, not replaced.
            with open(path, "wb") as file:
                file.write(data)
        else:
            _replace(os.path.realpath(path), data)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise Error(
            f"cannot be written: {error.strerror}", "choose another output with -o"
        ) from None


def _write_all(descriptor: int, data: bytes) -> None:
    with open(descriptor, "wb", closefd=False) as file:
        file.write(data)


def _replace(path: str, data: bytes) -> None:
    mode = stat.S_IMODE(os.stat(path).st_mode) if os.path.exists(path) else None
    if mode is not None and not os.access(path, os.W_OK):
        raise PermissionError(0, "Permission denied")
    temporary = os.path.join(os.path.dirname(path), f".globargs-{os.urandom(8).hex()}")
    # These would end the process with the temporary file still there, so they wait.
    before = signal.pthread_sigmask(
        signal.SIG_BLOCK, (signal.SIGHUP, signal.SIGINT, signal.SIGTERM)
    )
    try:
        _write_through(temporary, path, data, mode)
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _write_through(temporary: str, path: str, data: bytes, mode: int | None) -> None:
    descriptor = os.open(temporary, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o666)
    try:
        try:
            _write_all(descriptor, data)
            if mode is not None:
                os.fchmod(descriptor, mode)
        finally:
            os.close(descriptor)
        os.replace(temporary, path)
    except BaseException:
        os.unlink(temporary)
        raise
