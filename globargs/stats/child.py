"""The process that `globargs stats` starts, in which the driver may print or die.

Its first argument is a chip's name or is empty. Standard input holds a line of JSON that lists
kernels, then SPIR-V. The last line of standard output is JSON.
"""

import json
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from globargs.spirv import surgery
from globargs.support import names
from globargs.support.errors import Error

if TYPE_CHECKING:
    import pyopencl as cl

SEPARATOR = "\n--- globargs: next kernel ---\n"

_SHIM = "libamdgpu_noop_drm_shim.so"
_RUSTICL = "libRusticlOpenCL"
_INSTALL_RUSTICL = "install mesa-opencl-icd, from Mesa 26 or later"


def main() -> None:
    try:
        answer: dict[str, object] = {"device": _compile_each(sys.argv[1])}
    except Error as error:
        answer = {"error": [error.cause, error.remedy]}
    print(f"\n{json.dumps(answer)}")


def _compile_each(gpu: str) -> str:
    try:
        import pyopencl as cl
    except (ImportError, OSError) as error:
        raise Error(f"pyopencl cannot be loaded ({error})", "run `pip install pyopencl`") from None
    device = _device(gpu)
    context = cl.Context([device])
    listing, _, module = sys.stdin.buffer.read().partition(b"\n")
    # The driver compiles a module's kernels in no fixed order and does not name them.
    for kernel in json.loads(listing):
        os.write(2, SEPARATOR.encode())
        try:
            cl.Program(context, surgery.with_only(module, [kernel])).build()
        except cl.Error:
            raise Error(
                f"radeonsi cannot build {names.show(kernel)}",
                "build the module with RUSTICL_DEBUG=program to see why",
            ) from None
    return device.name


def _device(gpu: str) -> "cl.Device":
    import pyopencl as cl

    try:
        (rusticl, *_) = (p for p in cl.get_platforms() if p.name == "rusticl")
    except (cl.Error, ValueError):
        raise Error("stats needs rusticl, and OpenCL lists none", _INSTALL_RUSTICL) from None
    if gpu:
        _load_shim()
    try:
        devices = [device for device in rusticl.get_devices() if "radeonsi" in device.name]
    except cl.Error:
        devices = []
    if devices:
        return max(devices, key=lambda device: gpu.lower() in device.name)
    if gpu:
        raise Error(f"rusticl does not offer {gpu!r} on Mesa's DRM shim", _INSTALL_RUSTICL)
    raise Error("rusticl finds no AMD card", "name a chip to compile for, as in --gpu navi21")


def _load_shim() -> None:
    """Starts this process again with the shim, unless it has it. The shim must come before libc."""
    maps = os.fsdecode(Path("/proc/self/maps").read_bytes()).splitlines()
    loaded = {Path(line[line.index("/") :]) for line in maps if "/" in line}
    if any(path.name == _SHIM for path in loaded):
        return
    if _SHIM in os.environ.get("LD_PRELOAD", ""):
        raise Error(f"{_SHIM} cannot be loaded", "install the mesa-drm-shim that matches rusticl")
    folders = [path.parent for path in loaded if path.name.startswith(_RUSTICL)]
    folders += [Path(name) for name in os.environ.get("LD_LIBRARY_PATH", "").split(":") if name]
    folders += [path.parent for path in loaded if path.name.startswith("libc.so")]
    for folder in folders:
        if (folder / _SHIM).is_file():
            preload = f"{folder / _SHIM}:{os.environ.get('LD_PRELOAD', '')}"
            # Unlike `sys.executable`, these hold for a Python that was started through a loader.
            command = Path("/proc/self/cmdline").read_bytes().split(b"\0")[:-1]
            os.execve("/proc/self/exe", command, {**os.environ, "LD_PRELOAD": preload})
    raise Error(
        f"--gpu needs {_SHIM}, which is neither beside rusticl nor on the library path",
        "install mesa-drm-shim",
    )
