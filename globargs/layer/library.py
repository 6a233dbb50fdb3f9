"""Finding the layer's shared library. Every `globargs run` does this, so it imports little."""

import os

from globargs.layer import folders
from globargs.layer.seal import checksum, intact, read
from globargs.support.errors import Error

_PREFIX = "libglobargs-layer-"
_SOURCES = os.path.join(os.path.dirname(os.path.abspath(__file__)), "c")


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
    for path in copy, built:
        if not os.statvfs(path).f_flag & os.ST_NOEXEC and os.pathsep not in path:
            return path
    why = "holds a colon" if os.pathsep in built else "is on a file system mounted noexec"
    raise Error(f"the layer cannot be loaded from {built}, which {why}", folders.REMEDY)


def build() -> str:
    """The library in the cache, for these sources, CC and CFLAGS."""
    names = sorted(name for name in os.listdir(_SOURCES) if name.endswith((".c", ".h")))
    sources = [os.path.join(_SOURCES, name) for name in names]
    # One home folder may serve machines of several kinds.
    machine = os.uname().machine, os.confstr("CS_GNU_LIBC_VERSION")
    settings = ascii((os.environ.get("CC"), os.environ.get("CFLAGS"), machine)).encode()
    key = checksum(b"".join([settings, *map(read, sources)])).hex()
    path = os.path.join(folders.cache("layer"), f"{_PREFIX}{key}.so")
    if not intact(path):
        from globargs.layer import compiler

        compiler.build([source for source in sources if source.endswith(".c")], path)
    return path
