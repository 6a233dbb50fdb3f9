"""`globargs doctor`: what this machine has, and what to install."""

import shutil
from collections.abc import Iterator
from functools import partial
from types import SimpleNamespace

from globargs import layer
from globargs._version import VERSION
from globargs.cli.console import Console
from globargs.layer import sycl
from globargs.llvm import toolchain
from globargs.pipeline import report
from globargs.runtime import doctor
from globargs.support.errors import Error


def main(options: SimpleNamespace, console: Console) -> int:
    if options.test is not None:
        return _test(options, console)
    if options.json:
        raise Error("--json goes with --test", "write `globargs doctor --test --json`")
    tools = report.table(("Tool", "Found", "Needed for"), _tools())
    console.print("\n\n".join([f"globargs {VERSION}", doctor.devices(), tools, layer.status()]))
    console.print(sycl.status())
    return 0


def _test(options: SimpleNamespace, console: Console) -> int:
    from globargs.checks import doctor as checks

    result = checks.test(options.test, partial(console.say, "note"))
    console.print(result if options.json else checks.as_text(result))
    return int(not result["passed"])


def _tools() -> Iterator[tuple[str, str, str]]:
    embedded = toolchain.embedded()
    for name, versions, package, purpose in (
        ("llvm-as", toolchain.versions("llvm-as"), "llvm-N", "keeping bitcode's LLVM version"),
        (
            "llvmlite",
            [embedded.version] if embedded else [],
            "llvmlite with pip",
            "LLVM IR without llvm-as",
        ),
        ("llvm-spirv", toolchain.versions("llvm-spirv"), "llvm-spirv-N", "-o x.spv from LLVM IR"),
        ("llc", toolchain.versions("llc"), "llvm-N", "the same without llvm-spirv, from LLVM 20"),
        ("clang", toolchain.versions("clang"), "clang-N", "LLVM IR without llvm-as or llvm-spirv"),
    ):
        found = f"LLVM {', '.join(map(str, versions))}" if versions else f"no: install {package}"
        yield name, found, purpose
    for name, package, purpose in (
        ("spirv-val", "spirv-tools", "--validate, and SPIR-V from llc or clang"),
        ("spirv-as", "spirv-tools", ".spvasm files"),
        ("hipcc", "chipStar", "`globargs wrap hipcc`"),
    ):
        yield name, shutil.which(name) or f"no: install {package}", purpose
