"""Finding the programs that the helper runs."""

import re
import shutil
from typing import NamedTuple

from globargs import tools
from globargs.errors import Error

COMPILER_REMEDY = "install clang and llvm-spirv of one version, such as clang-19 and llvm-spirv-19"
LINKER_REMEDY = "install spirv-tools"

_VERSIONS = range(30, 14, -1)


class Compiler(NamedTuple):
    clang: str
    translator: str


def find_compiler() -> Compiler | None:
    """The newest pair. A translator cannot read what a newer clang writes."""
    plain = {name: shutil.which(name) for name in ("clang", "llvm-spirv")}
    versions = {name: _version(path) for name, path in plain.items() if path}
    for version in _VERSIONS:
        clang, translator = (
            shutil.which(f"{name}-{version}") or (path if versions.get(name) == version else None)
            for name, path in plain.items()
        )
        if clang and translator:
            return Compiler(clang, translator)
    return None


def require_compiler() -> Compiler:
    if compiler := find_compiler():
        return compiler
    raise Error("OpenCL C with program-scope globals needs a compiler", COMPILER_REMEDY)


def find_linker() -> str | None:
    return shutil.which("spirv-link")


def _version(path: str) -> int | None:
    try:
        found = re.search(rb"version (\d+)\.", tools.run([path, "--version"])[0])
    except (Error, tools.ToolFailure):
        return None
    return int(found[1]) if found else None
