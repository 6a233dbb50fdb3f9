"""The OpenCL drivers that `ci/on` selects."""

import os
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]

# A platform's name, and a part of its device's name.
_DEVICES = {
    "pocl": ("Portable Computing Language", ""),
    "llvmpipe": ("rusticl", "llvmpipe"),
    "radeonsi": ("rusticl", "radeonsi"),
    "amd": ("rusticl", "radeonsi, navi31"),
}
NAMES = tuple(_DEVICES)


def current():
    return os.environ.get("GLOBARGS_CI_DRIVER", "host")


def device(driver):
    """The driver's device. Its absence is an error, never a reason to skip."""
    import pyopencl

    platform_name, device_name = _DEVICES[driver]
    for platform in pyopencl.get_platforms():
        if platform.name == platform_name:
            for found in platform.get_devices():
                if device_name in found.name:
                    return found
    raise RuntimeError(f"no {driver} device; run ci/setup, then `ci/on {driver} COMMAND`")


def on(driver, *command):
    """A command line that runs `command` on `driver`.

    A native program needs this even on the current driver; `sys.executable` does not.
    """
    return [str(CHECKOUT / "ci" / "on"), driver, *map(str, command)]
