"""Building and starting real HIP programs with the chipStar that $HIPCC names."""

import os
import sys

from tests.support import drivers

HIPCC = os.environ.get("HIPCC", "")
GLOBARGS = (sys.executable, "-m", "globargs")
DEVICE_TYPES = {"llvmpipe": "cpu", "pocl": "pocl", "radeonsi": "gpu", "amd": "gpu"}


def command(program, *, under_run=False):
    """The command line that starts a program on the current driver, with chipStar's cache off."""
    driver = drivers.current()
    settings = ("CHIP_BE=opencl", "CHIP_MODULE_CACHE_DIR=", "CHIP_LOGLEVEL=err")
    start = ["env", *settings, f"CHIP_DEVICE_TYPE={DEVICE_TYPES[driver]}"]
    return [*[*GLOBARGS, "run"] * under_run, *start, *drivers.on(driver, program)]
