"""`globargs stats`: what radeonsi's compiler makes of each kernel. See docs/stats.md."""

import json
import os
import re
import subprocess
import sys
from typing import Any

from globargs.model.tables import users_kernels
from globargs.pipeline import loading, report
from globargs.pipeline.targets import RADEONSI
from globargs.plan import packing
from globargs.stats import child
from globargs.support import names, tools
from globargs.support.errors import Error

_SECONDS_EACH = 120
_ENVIRONMENT = {
    "RUSTICL_ENABLE": "radeonsi",
    # A kernel from the cache has no statistics, and a variant would bring a second set.
    "MESA_SHADER_CACHE_DISABLE": "true",
    "RUSTICL_DEBUG": "no_variants",
    "AMD_DEBUG": "cs,asm,stats",
    "PYOPENCL_NO_CACHE": "1",
}
# The child imports what this process would, and nothing from its working directory.
_START = f"import sys; sys.path[:] = sys.argv[2:]; import {child.__name__} as c; c.main()"

# By key: the driver's label, and our column's.
_FIGURES = {
    "vgprs": ("VGPRS", "VGPRs"),
    "sgprs": ("SGPRS", "SGPRs"),
    "spilled_vgprs": ("Spilled VGPRs", "VGPR spills"),
    "spilled_sgprs": ("Spilled SGPRs", "SGPR spills"),
    "scratch_bytes": ("Scratch", "Scratch"),
    "lds_bytes": ("LDS", "LDS"),
    "code_bytes": ("Code Size", "Code"),
}


def measure(data: bytes, gpu: str | None) -> dict[str, Any]:
    """Compiles a module as the runtime would load it, for `gpu` or else for the installed card."""
    if gpu is not None and not re.fullmatch(r"\w+", gpu, re.ASCII):
        raise _unknown_gpu(gpu)
    loadable = loading.prepare(data, RADEONSI)
    kernels = users_kernels(loadable.parameters)
    device, logs = _compile(kernels, loadable.module.to_bytes(), gpu)
    return {
        "gpu": gpu or _chip(device),
        "device": device,
        "kernels": [
            {
                "name": name,
                "demangled": names.demangle(name),
                **_figures(name, log),
                "argument_bytes": packing.argument_bytes(
                    loadable.parameters[name],
                    len(loadable.arguments[name]),
                    loadable.manifest.pointer_size,
                ),
            }
            for name, log in zip(kernels, logs, strict=True)
        ],
    }


def as_text(result: dict[str, Any]) -> str:
    header = ["Kernel", *(column for _, column in _FIGURES.values()), "Arguments"]
    keys = ["demangled", *_FIGURES, "argument_bytes"]
    rows = [[kernel[key] for key in keys] for kernel in result["kernels"]]
    body = report.table(header, rows) if rows else "No kernels."
    return f"{names.printable(result['device'])}\n\n{body}"


def _compile(kernels: list[str], module: bytes, gpu: str | None) -> tuple[str, list[str]]:
    """The device's name, and what the driver said about each kernel."""
    seconds = _SECONDS_EACH * (1 + len(kernels))
    try:
        done = subprocess.run(
            [sys.executable, "-c", _START, gpu or "", *filter(None, sys.path)],
            input=json.dumps(kernels).encode() + b"\n" + module,
            capture_output=True,
            timeout=seconds,
            env={**os.environ, **_ENVIRONMENT, **({"AMDGPU_GPU_ID": gpu} if gpu else {})},
        )
    except subprocess.TimeoutExpired:
        raise Error(f"radeonsi's compiler did not finish in {seconds} s") from None
    start, *logs = done.stderr.decode("utf-8", "replace").split(child.SEPARATOR)
    if done.returncode and logs:
        raise Error(
            f"radeonsi's compiler crashed on {names.show(kernels[len(logs) - 1])}",
            "check the module with spirv-val",
        )
    if gpu and "Failed to find amdgpu GPU" in start:
        raise _unknown_gpu(gpu)
    if done.returncode:
        why = tools.summary(start) or f"exit status {done.returncode}"
        raise Error(f"radeonsi did not start ({why})", "`globargs doctor` lists the devices")
    answer = json.loads(done.stdout.splitlines()[-1])
    if "error" in answer:
        raise Error(*answer["error"])
    return answer["device"], logs


def _unknown_gpu(gpu: str) -> Error:
    return Error(
        f"Mesa's DRM shim has no GPU named {gpu!r}", "try navi21, navi31, gfx1201 or vega20"
    )


def _figures(kernel: str, log: str) -> dict[str, int]:
    _, found, block = log.rpartition("*** SHADER STATS ***")
    said = dict(re.findall(r"^([A-Za-z ]+): (\d+)", block, re.MULTILINE))
    if not found or not all(label in said for label, _ in _FIGURES.values()):
        raise Error(f"the driver gave no statistics for {names.show(kernel)}", "use Mesa 26")
    return {key: int(said[label]) for key, (label, _) in _FIGURES.items()}


def _chip(device: str) -> str:
    found = re.search(r"radeonsi, (\w+)", device)
    return found[1] if found else device
