"""Linking units into one module, which must come before lowering: they share their globals."""

import contextlib
import tempfile
from collections.abc import Sequence
from pathlib import Path

from globargs.pipeline import formats
from globargs.runtime.layer import toolchain
from globargs.runtime.layer.helper import source
from globargs.runtime.layer.helper.wire import Device
from globargs.support import tools
from globargs.support.errors import Error


def join(units: Sequence[bytes], device: Device) -> bytes:
    """Each unit is bitcode or SPIR-V, and so is the result."""
    if all(formats.detect(unit) == "bc" for unit in units):
        # LLVM's linker is the more forgiving, as about `extern int table[];`.
        bitcode = _join_bitcode(units, device)
        with contextlib.suppress(tools.ToolFailure):
            return source.translate(bitcode, device)
        return bitcode
    modules = [u if formats.detect(u) == "spv" else source.translate(u, device) for u in units]
    return _join_spirv(modules) if len(modules) > 1 else modules[0]


def _write(folder: str, units: Sequence[bytes]) -> list[str]:
    paths = [Path(folder, f"object-{index}") for index in range(len(units))]
    for path, unit in zip(paths, units, strict=True):
        path.write_bytes(unit)
    return list(map(str, paths))


def _join_bitcode(units: Sequence[bytes], device: Device) -> bytes:
    command = [toolchain.chosen_compiler().clang, "-cc1", "-triple", source.triple(device)]
    command += ["-disable-llvm-passes", "-emit-llvm-bc", "-x", "ir", "-", "-o", "-"]
    with tempfile.TemporaryDirectory(prefix="globargs-") as folder:
        for path in _write(folder, units[1:]):
            command += ["-mlink-bitcode-file", path]
        return tools.run(command, units[0])[0]


def _join_spirv(modules: Sequence[bytes]) -> bytes:
    linker = toolchain.find_linker()
    if linker is None:
        raise Error("linking SPIR-V that has globals needs spirv-link", toolchain.LINKER_REMEDY)
    usage = tools.run([linker, "--help"])[0].decode("utf-8", "replace")
    # An unused import is harmless, and lowering names any that a kernel needs.
    wanted = ("--allow-partial-linkage", "--allow-pointer-mismatch", "--use-highest-version")
    stripped = [formats.read(module, "spv").without_debug_info().to_bytes() for module in modules]
    with tempfile.TemporaryDirectory(prefix="globargs-") as folder:
        output = Path(folder, "linked")
        flags = [flag for flag in wanted if flag in usage]
        tools.run([linker, *flags, *_write(folder, stripped), "-o", str(output)])
        return output.read_bytes()
