"""The user's private folders. Code is loaded from them, so nobody else may write there."""

import os
import stat

from globargs.support.errors import Error

REMEDY = "set XDG_CACHE_HOME to a folder of your own"


def cache(name: str) -> str:
    base = os.environ.get("XDG_CACHE_HOME", "")
    if not os.path.isabs(base):
        base = os.path.abspath(os.path.expanduser("~/.cache"))
    return _private(os.path.join(_private(os.path.join(base, "globargs")), name))


def lasting() -> str:
    """One that clearing the cache, or the end of a job's TMPDIR, leaves alone."""
    path = os.path.join(os.environ.get("XDG_RUNTIME_DIR") or "/tmp", f"globargs-{os.geteuid()}")
    if os.path.islink(path):
        raise Error(f"{path} is a link, which anyone may have made")
    return _private(path)


def _private(path: str) -> str:
    """Creates it if need be."""
    try:
        os.makedirs(path, mode=0o700, exist_ok=True)
        status = os.stat(path)
        if status.st_uid != os.geteuid():
            raise Error(f"the cache {path} belongs to another user", REMEDY)
        if status.st_mode & (stat.S_IWGRP | stat.S_IWOTH):
            raise Error(f"other users can write to the cache {path}", "delete it")
        if status.st_mode & (stat.S_IRWXG | stat.S_IRWXO):
            os.chmod(path, 0o700)
    except OSError as error:
        raise Error(f"cannot use the cache {path}: {error.strerror}", REMEDY) from None
    return path
