"""Getting clang to read the headers in include/, whichever program starts it."""

import os
from collections.abc import Sequence

from globargs.support.errors import Error

_FOLDER = os.path.join(os.path.dirname(os.path.abspath(__file__)), "include")
# Edits that clang makes to its own command line. Each `^` puts a word at the very front.
_ADD_HEAP = (
    "^--end-no-unused-arguments ^--include=globargs_heap.h ^-Xarch_device "
    "^--start-no-unused-arguments"
)
_REPLACE_CHIPSTARS = r"s/^[^-].*spirv_fixups\.h$/%s/"
_QUIETLY = "#"
_ONE_SIDE = ("--genco", "-device-only", "-host-only")


def settings(arguments: Sequence[str]) -> dict[str, str]:
    """An edit cannot hold a path, so the folder goes on the search path."""
    if os.pathsep in _FOLDER:
        raise Error(f"{_FOLDER!r} holds a colon, so clang cannot search it", "install it elsewhere")
    # In a module alone, `hipModuleGetGlobal` must find a `__managed__` variable, and no pointer.
    is_one_side = any(word.startswith("-") and word.endswith(_ONE_SIDE) for word in arguments)
    swap = _REPLACE_CHIPSTARS % ("globargs_library.h" if is_one_side else "globargs_managed.h")
    own = os.environ.get("CCC_OVERRIDE_OPTIONS", "").removeprefix(_QUIETLY)
    return {
        "CCC_OVERRIDE_OPTIONS": f"{_QUIETLY} {_ADD_HEAP} {own} {swap}",
        "CPATH": os.pathsep.join(filter(None, [os.environ.get("CPATH"), _FOLDER])),
    }
