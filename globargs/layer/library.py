"""Finding the layer's shared library. Every `globargs run` does this, so it imports little."""

import os

from globargs.layer import folders
from globargs.layer.seal import checksum, intact, read
from globargs.support.errors import Error

_PREFIX = "libglobargs-layer-"
_SOURCES = os.path.join(os.path.dirname(os.path.abspath(__file__)), "c")
_STARTER_UNITS = ["starter.c", "child.c", "wire.c", "driver.c"]


def is_ours(path: str) -> bool:
    return os.path.basename(path).startswith(_PREFIX)


def loadable() -> str:
    """A copy outside the cache, which may be emptied while a program runs, or be mounted noexec."""
    built = build()
    try:
        copy = os.path.join(folders.lasting(), os.path.basename(built))
        if intact(copy) != (data := intact(built)):
            from globargs.support import files

            files.write(copy, data)
    except Error:
        copy = built
    return _first_loadable([copy, built], folders.REMEDY)


def _first_loadable(paths: list[str], remedy: str) -> str:
    for path in paths:
        if not os.statvfs(path).f_flag & os.ST_NOEXEC and os.pathsep not in path:
            return path
    why = "holds a colon" if os.pathsep in path else "is on a file system mounted noexec"
    raise Error(f"the layer cannot be loaded from {path}, which {why}", remedy)


def build() -> str:
    """The library in the cache."""
    units = [name for name in os.listdir(_SOURCES) if name.endswith(".c") and name != "starter.c"]
    return _built(sorted(units), folders.cache("layer"), _PREFIX)


def starter() -> str:
    """The library that `globargs env` names. Those of earlier releases stay, for their settings."""
    path = _built(_STARTER_UNITS, folders.data(), f"{_PREFIX}starter-")
    return _first_loadable([path], folders.DATA_REMEDY)


def _built(units: list[str], folder: str, prefix: str) -> str:
    """Its name stands for these sources, CC and CFLAGS."""
    headers = sorted(name for name in os.listdir(_SOURCES) if name.endswith(".h"))
    sources = [os.path.join(_SOURCES, name) for name in units + headers]
    # One home folder may serve machines of several kinds.
    machine = os.uname().machine, os.confstr("CS_GNU_LIBC_VERSION")
    settings = ascii((os.environ.get("CC"), os.environ.get("CFLAGS"), machine)).encode()
    key = checksum(b"".join([settings, *map(read, sources)])).hex()
    path = os.path.join(folder, f"{prefix}{key}.so")
    if not intact(path):
        from globargs.layer import compiler

        compiler.build(sources[: len(units)], path)
    return path
