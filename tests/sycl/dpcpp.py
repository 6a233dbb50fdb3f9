"""Building this folder's SYCL programs with the DPC++ of ci/setup, once for all drivers."""

import fcntl
import os
from pathlib import Path

from tests.support import tools

HERE = Path(__file__).parent
PREFIX = Path(os.environ.get("GLOBARGS_CI_HOME", ""), "dpcpp")
ICPX = (PREFIX / "bin/icpx", "-fsycl", "--gcc-toolchain=/usr", "--sysroot=/")
RPATH = f"-Wl,--disable-new-dtags,-rpath,{PREFIX / 'lib'}"
# Optimising the host's code would only cost time.
BUILDS = {"O2": ("-O2", "-Xarch_host", "-O0"), "O0": ("-O0", "-g")}


def _once(name, *arguments):
    path = tools.cache_folder() / f"sycl-{name}"
    with open(f"{path}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not path.exists():
            tools.run(*ICPX, *arguments, "-o", path)
    return path


def unit(name, build):
    return _once(f"{name}-{build}.o", *BUILDS[build], "-fPIC", "-c", HERE / f"{name}.cpp")


def link(name, build, *inputs):
    return _once(name, *BUILDS[build], RPATH, *inputs)


def program(build):
    return link(build, build, unit("main", build), unit("constants", build))
