"""Compiling OpenCL C as the device's own compiler would, but with program-scope globals."""

import hashlib
import os
import re
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from globargs.runtime.layer import toolchain
from globargs.runtime.layer.helper import includes
from globargs.runtime.layer.helper.wire import Device
from globargs.support import tools
from globargs.support.errors import Error

_FEATURE = "__opencl_c_program_scope_global_variables"
_WITH_FEATURES = ("CL3.0", "CLC++2021")
_CLANG_HEADERS = ("opencl-c-base.h", "opencl-c.h")
_MAIN_FILE = "input.cl"
# The driver drops debug info, or hears these options again when it builds the lowered module.
_NOT_FOR_CLANG = ("-g", "-cl-no-subgroup-ifp", "-cl-denorms-are-zero")
_SPIRV_EXTENSIONS = {
    "cl_khr_extended_bit_ops": "SPV_KHR_bit_instructions",
    "cl_khr_integer_dot_product": "SPV_KHR_integer_dot_product",
    "cl_khr_subgroup_rotate": "SPV_KHR_subgroup_rotate",
}


class CompileError(Error):
    def __init__(self, diagnostics: str) -> None:
        super().__init__("clang could not compile the source")
        self.diagnostics = diagnostics


class Compiled(NamedTuple):
    bitcode: bytes
    warnings: str
    files: Mapping[str, bytes] | None
    """As `Answer.files`."""
    tests_for_globals: bool
    """It names the feature macro, which the driver's compiler would leave undefined."""


def split_options(text: str) -> list[str]:
    """Double quotes group words. Unlike in a shell, single quotes and most backslashes are text."""
    words = re.findall(r'(?:\\"|"(?:\\"|[^"])*"|\S)+', text)
    return [re.sub(r'\\(")|"', r"\1", word) for word in words]


def is_safe_for_driver(text: bytes, options: Sequence[str]) -> bool:
    """Whether source that we failed to compile may be left to the driver, which refuses globals."""
    # In these versions it accepts them, and crashes later.
    if _standard(options) in ("CL2.0", "CLC++", "CLC++1.0"):
        return False
    # It would take the other branch, after the device has said that it has the feature.
    return not (toolchain.has_compiler() and _tests_for_globals(text, options))


def _tests_for_globals(text: bytes, options: Sequence[str]) -> bool:
    return _standard(options) in _WITH_FEATURES and _FEATURE.encode() in text


def _standard(options: Sequence[str]) -> str:
    chosen = [word.partition("=")[2] for word in options if word.startswith("-cl-std=")]
    return chosen[-1].upper() if chosen else "CL1.2"


def triple(device: Device) -> str:
    return "spir64-unknown-unknown" if device.pointer_size == 8 else "spir-unknown-unknown"


def _device_flags(device: Device, standard: str) -> list[str]:
    names = set(device.extensions)
    if standard in _WITH_FEATURES:
        names |= {*device.features, _FEATURE}
    major, _, minor = device.opencl_version.partition(".")
    flags = [
        f"--target={triple(device)}",
        *("-Xclang", ",+".join(["-cl-ext=-all", *sorted(names)])),
        # With these defined, clang's header would claim every extension that SPIR-V can express.
        *("-U__SPIR__", "-U__SPIRV__"),
        *(f"-D{name}=1" for name in sorted(names)),
        f"-D__OPENCL_VERSION__={major}{minor}0",
        f"-DCL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE={device.max_variable_size}",
    ]
    return flags + ["-D__IMAGE_SUPPORT__=1"] * device.has_images


def compile_unit(
    text: bytes, options: Sequence[str], headers: Mapping[str, bytes], device: Device
) -> Compiled:
    standard = _standard(options)
    command = [toolchain.chosen_compiler().clang, "-x", "cl", f"-cl-std={standard}"]
    # The driver optimises. LLVM's optimiser makes instructions that the translator lacks.
    command += ["-c", "-emit-llvm", "-O0", "-Xclang", "-disable-O0-optnone"]
    if not standard.startswith("CLC++"):
        command.append("-fgnu89-inline")  # Or an `inline` function would have no definition.
    command += _device_flags(device, standard)
    with tempfile.TemporaryDirectory(prefix="globargs-") as scratch:
        main, rule = _write_inputs(Path(scratch), text, headers), Path(scratch, "rule")
        started = main.stat().st_mtime_ns
        folder = f"{main.parent}{os.sep}"
        command += ["-I", folder, "-iquote", os.curdir, f"-ffile-prefix-map={folder}="]
        command += [word for word in options if word not in _NOT_FOR_CLANG]
        command += ["-MD", "-MT", "unit", "-MF", str(rule), str(main), "-o", "-"]
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True)
        diagnostics = done.stderr.decode("utf-8", "replace").replace(folder, "")
        if done.returncode or not done.stdout.startswith(b"BC") or not rule.exists():
            raise CompileError(diagnostics)
        included = [p for p in includes.parse_rule(rule.read_bytes()) if not p.startswith(scratch)]
    paths = includes.candidates(included, includes.search_folders(options))
    contents = {path: Path(path).read_bytes() for path in paths if os.path.isfile(path)}
    files = {p: hashlib.sha256(contents[p]).digest() if p in contents else b"" for p in paths}
    written = (contents.get(p, b"") for p in included if os.path.basename(p) not in _CLANG_HEADERS)
    everything = b"\n".join([text, *map(os.fsencode, options), *headers.values(), *written])
    is_repeatable = (
        contents.keys() >= set(included)
        and all(os.stat(path).st_ctime_ns < started for path in contents)
        and not re.search(rb"__has_include|__DATE__|__TIME", everything)
    )
    tests = _tests_for_globals(everything, options)
    return Compiled(done.stdout, diagnostics, files if is_repeatable else None, tests)


def _write_inputs(scratch: Path, text: bytes, headers: Mapping[str, bytes]) -> Path:
    # Deep enough that no name can climb out.
    depth = max((Path(name).parts.count(os.pardir) for name in headers), default=0)
    folder = scratch.joinpath(*["source"] * (depth + 1))
    main = folder / _MAIN_FILE
    while main.name in headers:
        main = main.with_name(f"_{main.name}")
    for name, content in {**headers, main.name: text}.items():
        if os.path.isabs(name):
            raise Error(f"the header name {name!r} is an absolute path", "use a relative one")
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return main


def translate(bitcode: bytes, device: Device) -> bytes:
    command = [
        toolchain.chosen_compiler().translator,
        f"--spirv-max-version={min(device.spirv_version, '1.4')}",
        "--preserve-ocl-kernel-arg-type-metadata-through-string",
    ]
    allowed = [f"+{v}" for name, v in _SPIRV_EXTENSIONS.items() if name in device.extensions]
    if b"clock_read_" in bitcode:  # Only on demand, since older translators reject the name.
        allowed.append("+SPV_KHR_shader_clock")
    if allowed:
        command.append(f"--spirv-ext={','.join(allowed)}")
    return tools.run([*command, "-", "-o", "-"], bitcode)[0]
