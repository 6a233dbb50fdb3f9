"""The user's own folders. Code is loaded from them, so nobody else may write there."""

import os
import stat

from globargs.support.errors import Error

REMEDY = "set XDG_CACHE_HOME to a folder of your own"
DATA_REMEDY = "set XDG_DATA_HOME to a folder of your own that lasts"
_OTHERS_WRITE = stat.S_IWGRP | stat.S_IWOTH


def cache(name: str) -> str:
    """With no home to write in, as in many containers and services, it is a temporary one."""
    base = _chosen("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    top = os.path.join(base, "globargs")
    if not _chosen("XDG_CACHE_HOME") and not _can_own(top):
        import tempfile

        top = os.path.join(_own_within(tempfile.gettempdir()), "cache")
    return _private(os.path.join(_private(top), name))


def lasting() -> str:
    """One that clearing the cache, or the end of a job's TMPDIR, leaves alone."""
    return _own_within(os.environ.get("XDG_RUNTIME_DIR") or "/tmp")


def data() -> str:
    """One that a reboot leaves alone too. Others may read it, as the user of a service must."""
    base = _chosen("XDG_DATA_HOME") or os.path.expanduser("~/.local/share")
    path = os.path.join(base, "globargs")
    if not _can_own(path, mode=0o755):
        raise Error(f"cannot keep the layer's starter in {path}", DATA_REMEDY)
    if os.stat(path).st_mode & _OTHERS_WRITE:
        raise Error(f"other users can write to {path}", "delete it")
    return path


def _chosen(variable: str) -> str:
    path = os.environ.get(variable, "")
    return path if os.path.isabs(path) else ""


def _can_own(path: str, mode: int = 0o700) -> bool:
    if not os.path.isabs(path):  # The user has no home at all.
        return False
    try:
        os.makedirs(path, mode=mode, exist_ok=True)
    except OSError:
        return False
    return os.stat(path).st_uid == os.geteuid() and os.access(path, os.W_OK)


def _own_within(common: str) -> str:
    path = os.path.join(common, f"globargs-{os.geteuid()}")
    if os.path.islink(path):
        raise Error(f"{path} is a link, which anyone may have made", REMEDY)
    return _private(path)


def _private(path: str) -> str:
    """Creates it if need be."""
    try:
        os.makedirs(path, mode=0o700, exist_ok=True)
        status = os.stat(path)
        if status.st_uid != os.geteuid():
            raise Error(f"the cache {path} belongs to another user", REMEDY)
        if status.st_mode & _OTHERS_WRITE:
            raise Error(f"other users can write to the cache {path}", "delete it")
        if status.st_mode & (stat.S_IRWXG | stat.S_IRWXO):
            os.chmod(path, 0o700)
    except OSError as error:
        raise Error(f"cannot use the cache {path}: {error.strerror}", REMEDY) from None
    return path
