"""`globargs env`: settings that outlast a reboot, an upgrade and the cache.

They name the starter (c/starter.h), which calls `answer` in each process that loads rusticl.
"""

import os
import sys

from globargs import layer
from globargs.layer import library
from globargs.support.errors import Bug, Error, say

_FOR_BUILDING = ("CC", "CFLAGS")
_PACKAGES = os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))


def settings() -> dict[str, str]:
    """Builds the layer too, so that whatever is missing is reported now."""
    now = layer.environment()
    others = now["OPENCL_LAYERS"].split(os.pathsep)[:-1]
    ours = {"PYTHON": sys.executable, "PACKAGES": _PACKAGES}
    ours |= {f"HELPER_{name}": os.environ[name] for name in _FOR_BUILDING if name in os.environ}
    found = {"OPENCL_LAYERS": os.pathsep.join([*others, library.starter()])}
    found |= {layer.PREFIX + name: value for name, value in ours.items()}
    tools = (f"{layer.PREFIX}HELPER_{name}" for name in ("PATH", "LD_LIBRARY_PATH"))
    return found | {name: now[name] for name in (*tools, *layer.FOR_OTHERS) if name in now}


def answer() -> None:
    """Prints the layer's path and settings, each with a NUL. Starters of every release call it."""
    try:
        now = layer.environment()
    except Error as error:
        say(f"globargs: {error}")
    except Exception as error:
        say(f"globargs: {Bug.of(error)}")
    else:
        ours = [f"{name}={value}" for name, value in now.items() if name.startswith(layer.PREFIX)]
        fields = now["OPENCL_LAYERS"].split(os.pathsep)[-1], *ours
        sys.stdout.buffer.write(b"".join(os.fsencode(field) + b"\0" for field in fields))
