"""Choosing and running the LLVM that reads and writes a module.

Newer LLVMs write what older ones reject, so the producer's own version is preferred.
"""

import contextlib
import re
import shutil
import threading
from collections.abc import Iterator, Sequence
from functools import cache
from importlib.util import find_spec
from typing import NamedTuple

from globargs.llvm.bitcode import read_header
from globargs.support import tools
from globargs.support.errors import Error

OLDEST = 15
_FIRST_WITH_BACK_END = 20
_NEWEST_TESTED = 22
_NEWEST_SOUGHT = 40
_REMEDY = "pass --all or --target rusticl, or write a .bc and translate that yourself"
_STREAMS = ("-", "-o", "-")
_EMBEDDED = tools.python_command("globargs.llvm.embedded")


class Toolchain(NamedTuple):
    version: int
    disassembler: tuple[str, ...]
    assembler: tuple[str, ...]

    def disassemble(self, bitcode: bytes) -> bytes:
        if isinstance(bitcode, ReadAhead) and (text := bitcode.text_from(self)):
            return text
        return tools.run(self.disassembler, bitcode)[0]

    def text_of(self, bitcode: bytes) -> str:
        """As `module.Index` wants it, with a newline before every line."""
        return "\n" + self.disassemble(bitcode).decode("latin-1")

    def assemble(self, text: bytes) -> bytes:
        bitcode, warnings = tools.run(self.assembler, text)
        # LLVM answers broken debug info by dropping all of it and exiting with 0.
        if "ignoring invalid debug info" in warnings:
            raise tools.ToolFailure(f"invalid debug info: {tools.summary(warnings)}")
        return bitcode


class ReadAhead(bytes):
    """Bitcode on which llvm-dis works while Python imports the rest."""

    def __init__(self, bitcode: bytes) -> None:
        version, triple = read_header(bitcode)
        self._chosen = exactly(version, triple) if version else None
        self._text = b""
        self._thread = threading.Thread(target=self._read, daemon=True)
        self._thread.start()

    def _read(self) -> None:
        """Any failure is left to the real reading."""
        with contextlib.suppress(tools.ToolFailure, Error, OSError):
            if self._chosen:
                self._text = tools.run(self._chosen.disassembler, self)[0]

    def text_from(self, toolchain: Toolchain) -> bytes:
        self._thread.join()
        text, self._text = self._text, b""  # It is large, and is asked for once.
        return text if toolchain == self._chosen else b""


def exactly(version: int, triple: str) -> Toolchain | None:
    """The installed tools of one major version."""
    if (reader := find("llvm-dis", version)) and (writer := find("llvm-as", version)):
        # Keeping the order of each value's uses takes time, and changes no meaning.
        faster = ("--preserve-bc-uselistorder=false",) if version <= _NEWEST_TESTED else ()
        return Toolchain(version, (reader, *_STREAMS), (writer, *faster, *_STREAMS))
    if clang := find("clang", version):
        command = (
            clang,
            "-cc1",
            "-triple",
            triple or "spirv64",
            "-disable-llvm-passes",
            "-x",
            "ir",
        )
        reading = (*command, "-emit-llvm", *_STREAMS)
        return Toolchain(version, reading, (*command, "-emit-llvm-bc", *_STREAMS))
    return None


def embedded() -> Toolchain | None:
    if find_spec("llvmlite") is None:
        return None
    try:
        version = int(tools.run((*_EMBEDDED, "version"))[0])
    except tools.ToolFailure:
        return None
    return Toolchain(version, (*_EMBEDDED, "disassemble"), (*_EMBEDDED, "assemble"))


def at_least(version: int, triple: str) -> Iterator[Toolchain]:
    """Every LLVM that could read what `version` wrote, the closest first, and llvmlite last."""
    for candidate in range(max(version, OLDEST), _NEWEST_SOUGHT):
        if toolchain := exactly(candidate, triple):
            yield toolchain
    if (toolchain := embedded()) and toolchain.version >= version:
        yield toolchain


def missing(version: int) -> Error:
    return Error(
        f"needs the tools of LLVM {version}, and there is no llvm-dis-{version} on PATH",
        f"install the llvm-{version} package",
    )


def translator(version: int) -> str | None:
    """An llvm-spirv that reads what this version writes."""
    candidates = (find("llvm-spirv", newer) for newer in range(version, _NEWEST_SOUGHT))
    return next(filter(None, candidates), None)


def translate(bitcode: bytes, version: int, flags: Sequence[str] = ()) -> bytes:
    """Bitcode to SPIR-V. What the back end writes, for want of llvm-spirv, must be validated."""
    if path := translator(version):
        return run_translator([path, *flags], bitcode)
    is_narrow = re.match(r"spir(v32|-|$)", read_header(bitcode).triple)
    triple = f"spirv{32 if is_narrow else 64}-unknown-unknown"
    for newer in range(max(version, _FIRST_WITH_BACK_END), _NEWEST_SOUGHT):
        if llc := find("llc", newer):
            return run_translator([llc, "-O0", f"-mtriple={triple}", "-filetype=obj"], bitcode)
        if clang := find("clang", newer):
            command = [clang, "-cc1", "-triple", triple, "-emit-obj", "-O0", "-x", "ir"]
            return run_translator(command, bitcode, ["-mllvm"])
    raise Error(
        f"needs llvm-spirv {version} or later to become SPIR-V, or else the llc or clang of LLVM "
        f"{max(version, _FIRST_WITH_BACK_END)} or later, and none is on PATH",
        f"install the llvm-spirv-{version} package, or write a .bc"
        if version <= _NEWEST_TESTED
        else f"put clang-{version} on PATH, or write a .bc",
    )


def run_translator(
    command: Sequence[str], bitcode: bytes, before: Sequence[str] = (), *, remedy: str = _REMEDY
) -> bytes:
    """With every extension it would use some that drivers lack, so it gets those it asks for."""
    extensions: list[str] = []
    while True:
        flags = [*before, "--spirv-ext=" + ",".join(extensions)] if extensions else []
        try:
            return tools.run((*command, *flags, *_STREAMS), bitcode)[0]
        except tools.ToolFailure as failure:
            asked = re.search(r"SPV_[A-Z]+_\w+", failure.output)
            if not asked or f"+{asked[0]}" in extensions:
                raise Error(f"cannot be translated: {failure}", remedy) from None
            extensions.append(f"+{asked[0]}")


def versions(tool: str) -> list[int]:
    return [version for version in range(OLDEST, _NEWEST_SOUGHT) if find(tool, version)]


def find(tool: str, version: int) -> str | None:
    if path := shutil.which(f"{tool}-{version}"):
        return path
    path = shutil.which(tool)
    return path if path and _version_of(path) == version else None


@cache
def _version_of(path: str) -> int | None:
    try:
        banner = tools.run((path, "--version"))[0]
    except (tools.ToolFailure, Error):
        return None
    found = re.search(rb"version (\d+)\.", banner)
    return int(found[1]) if found else None
