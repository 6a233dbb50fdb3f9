"""The user's private cache. Files appear whole or not at all, so processes need no lock."""

import contextlib
import os
import stat
import tempfile
from pathlib import Path

from globargs.support.errors import Error

MAX_BYTES = 1 << 30

_REMEDY = "set XDG_CACHE_HOME to a folder of your own"


def folder(name: str) -> Path:
    """Creates it if need be. Code is loaded from here, so nobody else may be able to write it."""
    base = os.environ.get("XDG_CACHE_HOME", "")
    if not os.path.isabs(base):
        base = os.path.abspath(os.path.expanduser("~/.cache"))
    root = Path(base, "globargs")
    try:
        for path in (root, root / name):
            path.mkdir(mode=0o700, parents=True, exist_ok=True)
            status = path.stat()
            if status.st_uid != os.geteuid():
                raise Error(f"the cache {path} belongs to another user", _REMEDY)
            if status.st_mode & (stat.S_IWGRP | stat.S_IWOTH):
                raise Error(f"other users can write to the cache {path}", "delete it")
            if status.st_mode & (stat.S_IRWXG | stat.S_IRWXO):
                path.chmod(0o700)
    except OSError as error:
        raise Error(f"cannot use the cache {root}: {error.strerror}", _REMEDY) from None
    return root / name


def store(path: Path, data: bytes) -> None:
    """Does nothing if the disk is full or the cache is gone: the next build asks again."""
    with contextlib.suppress(OSError), tempfile.TemporaryDirectory(dir=path.parent) as scratch:
        written = Path(scratch, "entry")
        written.write_bytes(data)
        written.chmod(0o600)
        written.replace(path)


def trim(directory: Path, max_bytes: int = MAX_BYTES) -> None:
    """Deletes the entries that were read longest ago, as far as the file system records that."""
    # Another process may be doing the same, and then it can finish the job.
    with contextlib.suppress(OSError), os.scandir(directory) as listing:
        files = [(entry.stat(), entry.path) for entry in listing if entry.is_file()]
        excess = sum(status.st_size for status, _ in files) - max_bytes
        for status, path in sorted(files, key=lambda file: file[0].st_atime_ns):
            if excess <= 0:
                break
            os.unlink(path)
            excess -= status.st_size
