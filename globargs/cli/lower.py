"""`globargs lower`."""

import os
from types import SimpleNamespace
from typing import Final

from globargs.cli.console import Console
from globargs.support import files

_FORMATS: Final = ("bc", "ll", "spv", "spvasm")
_SAME_NAME = (
    *("keep", "pack", "max_arg_bytes", "snap", "abi", "llvm_version", "target"),
    *("strict", "strip_debug", "validate", "stack_size", "heap_size"),
)


def main(options: SimpleNamespace, console: Console) -> int:
    suffix = os.path.splitext(options.output or "")[1][1:].lower()
    data = console.read(options.input)
    if data.startswith(b"BC\xc0\xde") and not options.llvm_version:
        from globargs.llvm import toolchain

        data = toolchain.ReadAhead(data)
    from globargs.pipeline import api, formats

    result = api.lower(
        data,
        convert_all=options.all,
        output_format=next((name for name in _FORMATS if name == suffix), None),
        **{name: getattr(options, name) for name in _SAME_NAME},
    )
    for warning in result.warnings:
        console.say("warning", warning)
    is_translated = bool(options.target) and formats.detect(data) in formats.LLVM
    output = options.output or _default_output(options.input, is_translated)
    console.write(output, result.module)
    if options.verbose:
        from globargs.pipeline import report

        for line in report.changes(result.report):
            console.say("note", line)
    return 0


def _default_output(path: str, is_translated: bool) -> str:
    stem, suffix = os.path.splitext(path)
    suffix = ".spv" if is_translated else suffix
    return path if path == files.STANDARD_STREAM else f"{stem}.lowered{suffix}"
