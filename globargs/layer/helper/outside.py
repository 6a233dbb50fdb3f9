"""Compiling with an installed clang what rusticl's front end cannot start on, as C++ for OpenCL."""

import os
import re
import tempfile
from collections.abc import Mapping
from pathlib import Path

from globargs.layer.helper.frontend import Output
from globargs.layer.helper.wire import Device
from globargs.llvm import toolchain
from globargs.support import tools
from globargs.support.errors import Error

_FEATURES = (
    *("__opencl_c_program_scope_global_variables", "__opencl_c_generic_address_space"),
    "__opencl_c_int64",
)
_IMPLIED = {
    "cl_khr_fp64": ("__opencl_c_fp64",),
    "cl_khr_3d_image_writes": ("__opencl_c_images", "__opencl_c_3d_image_writes"),
}
# The driver drops debug info, or hears these options again when it builds the repaired module.
_NOT_FOR_CLANG = ("-g", "-cl-no-subgroup-ifp", "-cl-denorms-are-zero")


def compile_unit(
    text: bytes, options: str, headers: Mapping[str, bytes], device: Device
) -> Output | None:
    """None if no clang has a translator of its own version. The module is left to translate."""
    versions = set(toolchain.versions("clang")) & set(toolchain.versions("llvm-spirv"))
    if not versions:
        return None
    implied = (name for e in device.extensions for name in _IMPLIED.get(e, ()))
    names = [*device.extensions, *_FEATURES, *implied]
    words = [
        re.sub(r'\\(")|"', r"\1", w) for w in re.findall(r'(?:\\"|"(?:\\"|[^"])*"|\S)+', options)
    ]
    command = [
        *(toolchain.find("clang", max(versions)) or "", "-x", "cl", "-c", "-emit-llvm"),
        *("-O0", "-Xclang", "-disable-O0-optnone", "-U__SPIR__"),
        "--target=spir64" if device.target.pointer_size == 8 else "--target=spir",
        *("-Xclang", ",+".join(["-cl-ext=-all", *names]), *(f"-D{name}=1" for name in names)),
        *["-fgnu89-inline"] * ("-cl-std=clc++" not in options.lower()),
        *(word for word in words if word not in _NOT_FOR_CLANG),
    ]
    with tempfile.TemporaryDirectory(prefix="globargs-") as scratch:
        folder, rule = _write_headers(Path(scratch), headers), Path(scratch, "rule")
        command += ["-I", str(folder), "-MD", "-MT", "unit", "-MF", str(rule), "-", "-o", "-"]
        try:
            bitcode, log = tools.run(command, text)
        except tools.ToolFailure as failure:
            return Output(b"", b"", failure.output, b"", crashed=False)
        return Output(
            b"", bitcode, log, rule.read_bytes().replace(b":", b": input", 1), crashed=True
        )


def _write_headers(scratch: Path, headers: Mapping[str, bytes]) -> Path:
    # Deep enough that no name can climb out.
    depth = max((Path(name).parts.count(os.pardir) for name in headers), default=0)
    folder = scratch.joinpath(*["source"] * (depth + 1))
    for name, content in headers.items():
        if os.path.isabs(name):
            raise Error(f"the header name {name!r} is an absolute path", "use a relative one")
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder
