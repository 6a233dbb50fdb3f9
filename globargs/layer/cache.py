"""The cache of built programs. Files appear whole or not at all, so processes need no lock."""

import contextlib
import os
import tempfile
from pathlib import Path

MAX_BYTES = 1 << 30


def store(path: Path, data: bytes) -> None:
    """Does nothing if the disk is full or the cache is gone: the next build asks again."""
    with contextlib.suppress(OSError), tempfile.NamedTemporaryFile(dir=path.parent) as file:
        file.write(data)
        file.flush()
        os.replace(file.name, path)  # Closing it then finds nothing left to delete.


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
