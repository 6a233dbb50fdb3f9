"""The OpenCL drivers that `ci/on` selects."""

import os
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]

_PLATFORMS = {"pocl": "Portable Computing Language", "llvmpipe": "rusticl", "radeonsi": "rusticl"}
NAMES = tuple(_PLATFORMS)


def current():
    return os.environ.get("GLOBARGS_CI_DRIVER", "host")


def device(driver):
    """The driver's device. Its absence is an error, never a reason to skip."""
    import pyopencl

    for platform in pyopencl.get_platforms():
        if platform.name == _PLATFORMS[driver]:
            for found in platform.get_devices():
                if driver == "pocl" or driver in found.name:
                    return found
    raise RuntimeError(f"no {driver} device; run ci/setup, then `ci/on {driver} COMMAND`")


def on(driver, *command):
    """A command line that runs `command` on `driver`.

    A native program needs this even on the current driver; `sys.executable` does not.
    """
    return [str(CHECKOUT / "ci" / "on"), driver, *map(str, command)]
