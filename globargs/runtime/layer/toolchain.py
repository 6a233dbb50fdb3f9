"""The programs that the helper runs. `globargs run` chooses the compiler once, for every helper."""

import os
import shutil
from typing import NamedTuple

from globargs.support.errors import Error

COMPILER_REMEDY = "install clang and llvm-spirv of one version, such as clang-19 and llvm-spirv-19"
LINKER_REMEDY = "install spirv-tools"


class Compiler(NamedTuple):
    clang: str
    translator: str

    def variables(self) -> dict[str, str]:
        return {"CLANG": self.clang, "TRANSLATOR": self.translator}


def find_compiler() -> Compiler | None:
    """The newest pair. A translator cannot read what a newer clang writes."""
    from globargs.llvm.toolchain import find, versions

    names = ("clang", "llvm-spirv")
    common = set.intersection(*(set(versions(name)) for name in names))
    if not common:
        return None
    paths = (find(name, max(common)) or name for name in names)
    return Compiler(*map(os.path.abspath, paths))


def has_compiler() -> bool:
    return "CLANG" in os.environ


def chosen_compiler() -> Compiler:
    if not has_compiler():
        raise Error("OpenCL C with program-scope globals needs a compiler", COMPILER_REMEDY)
    return Compiler(os.environ["CLANG"], os.environ["TRANSLATOR"])


def find_linker() -> str | None:
    return shutil.which("spirv-link")
