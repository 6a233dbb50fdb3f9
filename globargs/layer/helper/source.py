"""From OpenCL C to SPIR-V, with program-scope globals where the source needs them."""

import os
import re
import time
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from globargs.layer.helper import features, frontend, includes
from globargs.layer.helper.frontend import Output
from globargs.layer.helper.wire import Device, digest
from globargs.spirv import surgery
from globargs.spirv.binary import op
from globargs.spirv.binary.enums import Mode
from globargs.spirv.binary.index import Index
from globargs.support.errors import Error

_FEATURE = "__opencl_c_program_scope_global_variables"
_LIMIT = "CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE"
_NOT_STARTED = "Couldn't create Clang invocation"
_CLANG_HEADERS = ("opencl-c-base.h", "opencl-c.h")
_HINTED_TYPES = ("uchar", "ushort", "uint", "ulong", "half", "float", "double")
_NEEDS_STANDARD = (
    "globargs: note: program-scope globals need -cl-std=CL3.0 among the build options\n"
)


class CompileError(Error):
    def __init__(self, diagnostics: str, *, driver_agrees: bool) -> None:
        super().__init__("the source does not compile with program-scope globals")
        self.diagnostics = diagnostics
        self.driver_agrees = driver_agrees
        """Left to itself, the driver fails too."""


class Compiled(NamedTuple):
    module: bytes
    warnings: str
    files: Mapping[str, bytes] | None
    """As `Answer.files`."""
    differs: bool
    """Left to itself, the driver would not get this module from the source."""


def standard(options: str) -> str:
    chosen = re.findall(r"-cl-std=([\w.+]+)", options)
    return str(chosen[-1]).upper() if chosen else "CL1.2"


def compile_unit(
    text: bytes, options: str, headers: Mapping[str, bytes], device: Device
) -> Compiled:
    started = time.time_ns()

    def attempt(prelude: bytes = b"", more_options: str = "") -> tuple[Output, bytes]:
        source = prelude + b"#line 1\n" + text.removeprefix(b"\xef\xbb\xbf") if prelude else text
        output = frontend.compile_unit(source, os.fsencode(options + more_options), headers, device)
        read = (Path(path).read_bytes() for path in _included(output))
        return output, b"\n".join([text, os.fsencode(options), *headers.values(), *read])

    bare, everything = output, _ = attempt()
    is_bare_right = bool(bare.llvm or bare.module)
    # The device has said that it has the feature, so source that asks must get the same answer.
    asks = _FEATURE.encode() in everything or _LIMIT.encode() in everything
    version = standard(options)
    if (prelude := _prelude(version, device)) and (asks or not is_bare_right):
        output, everything = attempt(prelude)
    has_failed = not (output.llvm or output.module or output.crashed or _NOT_STARTED in bare.log)
    if has_failed or any(name.encode() in everything for name in features.WIDE_ATOMICS):
        fuller = prelude + features.prelude(version)
        extended, read = attempt(fuller, features.options(version, device.extensions))
        if extended.module or (has_failed and _errors(extended) < _errors(output)):
            output, everything = extended, read
    if not (output.llvm or output.module) and (bare.crashed or _NOT_STARTED in bare.log):
        from globargs.layer.helper import outside

        output = outside.compile_unit(text, options, headers, device) or output
    if not (output.llvm or output.module):
        if output.crashed:
            cause = "rusticl's compiler crashes on the source or the options"
            raise Error(cause, "simplify them, or install clang and llvm-spirv")
        hint = not prelude and "must reside in constant address space" in output.log
        log = output.log * (output.log != bare.log) + _NEEDS_STANDARD * hint
        raise CompileError(log, driver_agrees=not (is_bare_right or bare.crashed))

    module = output.module
    if output.crashed or b"@llvm.global_ctors = " in output.llvm:
        module = translate(output.llvm)
    elif not module:
        raise CompileError(output.log * (output is not bare), driver_agrees=not bare.module)
    files = _files(_included(output), options, everything, started)
    return Compiled(module, output.log, files, module is not bare.module)


def _errors(output: Output) -> int:
    return output.log.count(" error: ")


def _prelude(version: str, device: Device) -> bytes:
    """The pragma makes clang accept a feature that the driver has turned off."""
    if version.startswith("CL1."):
        return b""
    lines = [f"#pragma OPENCL EXTENSION {_FEATURE} : begin", f"#define {_FEATURE} 1"]
    lines += [f"#define {_LIMIT} {device.max_variable_size}", ""]
    return "\n".join(lines).encode()


def translate(llvm: bytes) -> bytes:
    """For what the driver's own translator drops or crashes on: constructors, and cycles."""
    from globargs.llvm import cycles, toolchain
    from globargs.llvm.module import LlvmModule
    from globargs.pipeline import flow, formats, targets
    from globargs.pipeline.request import Product, Request
    from globargs.spirv import linking

    module = formats.read(llvm, formats.detect(llvm)).without_debug_info()
    product = Product(module, Request(target=targets.RUSTICL))
    flow.repair_llvm(product)
    flow.apply("layout", product)
    assert isinstance(product.module, LlvmModule)
    bitcode, version = cycles.broken(product.module).to_bytes(), product.module.toolchain.version
    flags = ["--spirv-max-version=1.4", "--preserve-ocl-kernel-arg-type-metadata-through-string"]
    return linking.resolve_aliases(toolchain.translate(bitcode, version, flags))


def _included(output: Output) -> list[str]:
    """The main file and the program's own headers are in memory."""
    paths = includes.parse_rule(output.rule)[1:]
    return [p for p in paths if os.path.isfile(p) and os.path.basename(p) not in _CLANG_HEADERS]


def _files(included: list[str], options: str, text: bytes, started: int) -> dict[str, bytes] | None:
    # rusticl splits at spaces and at double quotes, and keeps what is inside those together.
    words = [word.strip('"') for word in re.findall(r'"[^"]*"|[^ "]+', options)]
    paths = includes.candidates(included, includes.search_folders(words))
    contents = {path: Path(path).read_bytes() for path in paths if os.path.isfile(path)}
    is_changing = any(os.stat(path).st_ctime_ns >= started for path in contents)
    if is_changing or re.search(rb"__has_include|__DATE__|__TIME", text):
        return None
    return {p: digest(contents[p]) if p in contents else b"" for p in paths}


def attributes(module: bytes) -> dict[str, str]:
    """By kernel, CL_KERNEL_ATTRIBUTES. rusticl reports it only for a program made from source."""
    index = Index(module)
    modes = {(each.function, each.mode): each.parameters for each in index.each(op.ExecutionMode)}
    described = {}
    for name, at in surgery.kernels(index).items():
        function, parts = index.view(at).function, []
        for hint in modes.get((function, Mode.VECTOR_TYPE_HINT), ()):
            if hint >> 16:
                parts.append(f"vec_type_hint({_HINTED_TYPES[hint & 0xFFFF]}{hint >> 16})")
        sizes = (
            ("reqd_work_group_size", Mode.LOCAL_SIZE),
            ("work_group_size_hint", Mode.LOCAL_SIZE_HINT),
        )
        for attribute, mode in sizes:
            if size := modes.get((function, mode)):
                parts.append(f"{attribute}({','.join(map(str, size))})")
        described[name] = ",".join(parts)
    return described
