"""SPIRV-Tools' validator, assembler and disassembler."""

import re

from globargs.support import tools
from globargs.support.errors import Error

_PACKAGE = "spirv-tools"
# The newest version that every OpenCL driver with SPIR-V takes.
_DEFAULT_VERSION = b"1.2"


def validate(data: bytes) -> None:
    try:
        tools.run([tools.require("spirv-val", _PACKAGE), "-"], data)
    except tools.ToolFailure as failure:
        raise Error(
            f"the SPIR-V is invalid: {failure}",
            "use --all if a global stays; other faults come from the compiler that wrote it",
        ) from None


def assemble(text: bytes) -> bytes:
    """The version is that of a `; Version: 1.x` comment, as spirv-dis writes it."""
    stated = re.search(rb"^[ \t]*;[ \t]*Version:[ \t]*(1\.[0-6])\b", text, re.MULTILINE)
    version = (stated[1] if stated else _DEFAULT_VERSION).decode()
    command = [tools.require("spirv-as", _PACKAGE), "--target-env", f"spv{version}", "-o", "-", "-"]
    try:
        return tools.run(command, text)[0]
    except tools.ToolFailure as failure:
        raise Error(f"cannot be assembled: {failure}", "correct the text") from None


def disassemble(data: bytes) -> bytes:
    try:
        return tools.run([tools.require("spirv-dis", _PACKAGE), "--no-color", "-"], data)[0]
    except tools.ToolFailure as failure:
        raise Error(f"cannot be disassembled: {failure}", "name the output .spv") from None
