"""Compilers, the translator, SPIRV-Tools and our command line, as functions on bytes.

A missing or failing tool raises ToolError. Results are cached by content in the folder that
$GLOBARGS_CI_CACHE names, which `ci/test` makes for each run, or else for this process.
"""

import atexit
import functools
import hashlib
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from unittest import mock

LLVM_VERSIONS = (15, 19, 22)
PRELUDE = Path(__file__).with_name("prelude.h")
TIMEOUT_SECONDS = 300

_HIP = ("-x", "hip", "--offload=spirv64", "--offload-device-only", "-nogpulib", "-nogpuinc")


class ToolError(Exception):
    pass


def run(*command, stdin=b""):
    """The standard output of a command that has to succeed."""
    words = [str(word) for word in command]
    try:
        done = subprocess.run(words, input=stdin, capture_output=True, timeout=TIMEOUT_SECONDS)
    except FileNotFoundError:
        raise ToolError(f"{words[0]} not found; run ci/setup and use ci/on") from None
    if done.returncode:
        said = (done.stderr or done.stdout).decode(errors="replace")
        raise ToolError(f"{' '.join(words)} exited with {done.returncode}:\n{said}")
    return done.stdout


@functools.cache
def cache_folder():
    if "GLOBARGS_CI_CACHE" in os.environ:
        folder = Path(os.environ["GLOBARGS_CI_CACHE"])
        folder.mkdir(parents=True, exist_ok=True)
        return folder
    folder = Path(tempfile.mkdtemp(prefix="globargs-tests-"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder


def convert(data, *command):
    """What `command INPUT -o OUTPUT` makes of `data`."""
    data = data.encode() if isinstance(data, str) else data
    key = hashlib.sha256(repr(command).encode() + data).hexdigest()
    cached = cache_folder() / key
    if not cached.exists():
        with tempfile.TemporaryDirectory(dir=cache_folder()) as scratch:
            output = Path(scratch, "output")
            run(*command, "-", "-o", output, stdin=data)
            output.replace(cached)
    return cached.read_bytes()


def compile_hip(source, *flags, llvm=19):
    """Device bitcode for HIP source text, which sees prelude.h. -O2 unless `flags` differ."""
    text = f"{PRELUDE.read_text().replace('#pragma once', '')}\n#line 1\n{source}"
    return convert(text, f"clang-{llvm}", *_HIP, "-std=c++17", "-emit-llvm", "-c", "-O2", *flags)


def compile_opencl(source, *flags, llvm=19, target="spir64"):
    """Bitcode for OpenCL C 2.0 source text. -O2 unless `flags` differ."""
    language = ("-x", "cl", "-cl-std=CL2.0", f"--target={target}")
    return convert(source, f"clang-{llvm}", *language, "-emit-llvm", "-c", "-O2", *flags)


def llvm_as(text, llvm=19):
    return convert(text, f"llvm-as-{llvm}")


def llvm_dis(bitcode, llvm=19):
    return convert(bitcode, f"llvm-dis-{llvm}").decode()


def opt(bitcode, *flags, llvm=19):
    return convert(bitcode, f"opt-{llvm}", *flags)


def translate(bitcode, *flags, llvm=19):
    """SPIR-V from llvm-spirv, which has to match the version that wrote the bitcode."""
    return convert(bitcode, f"llvm-spirv-{llvm}", *flags)


def llc(bitcode):
    """SPIR-V from LLVM's own back end."""
    flags = ("-O0", "-mtriple=spirv64-unknown-unknown", "-filetype=obj")
    extensions = "+SPV_INTEL_function_pointers,+SPV_EXT_relaxed_printf_string_address_space"
    return convert(bitcode, "llc-22", *flags, f"--spirv-ext={extensions}")


@functools.cache
def path_without(*prefixes):
    """A PATH that has every program but those whose names start like this."""
    folder = Path(tempfile.mkdtemp(dir=cache_folder()))
    for directory in filter(os.path.isdir, os.get_exec_path()):
        for name in set(os.listdir(directory)) - set(os.listdir(folder)):
            if not name.startswith(prefixes):
                (folder / name).symlink_to(Path(directory, name))
    return str(folder)


def without(*prefixes):
    """A context in which those programs cannot be found."""
    return mock.patch.dict(os.environ, PATH=path_without(*prefixes))


def spirv_as(text, *flags, version="1.2"):
    return convert(text, "spirv-as", "--target-env", f"spv{version}", *flags)


def spirv_dis(module, *flags):
    return convert(module, "spirv-dis", *flags).decode()


def spirv_val(module, *flags):
    """Raises ToolError, with the validator's words, unless the module is valid."""
    run("spirv-val", *flags, "-", stdin=module)


def cli(*arguments, stdin=b"", **options):
    """Runs `globargs ARGUMENTS`. In the result, stdout is bytes and stderr is text."""
    command = [sys.executable, "-m", "globargs", *map(str, arguments)]
    done = subprocess.run(
        command, input=stdin, capture_output=True, timeout=TIMEOUT_SECONDS, **options
    )
    done.stderr = done.stderr.decode(errors="replace")
    return done
