"""Each quirk, shown on the bare driver. A probe that fails on a new Mesa may mean that it is fixed.

A probe's file is here, or is the data file of the pass that repairs the quirk.
"""

import os
import re
import signal
import subprocess
from pathlib import Path
from typing import NamedTuple

import pytest

from globargs.model.quirks import Quirk
from globargs.pipeline import flow, targets
from globargs.pipeline.request import Request
from tests.spirv.support import expand
from tests.support import drivers, tools

_FOLDERS = (Path(__file__).parent, drivers.CHECKOUT / "tests/spirv/passes")


class Probe(NamedTuple):
    name: str
    symptom: str
    """A pattern for what the driver and bare_host.py print, or for the signal that ends them."""
    driver: str = "llvmpipe"
    spared: str | None = None
    """A driver without the quirk, which must give the values in the file's RUN line."""
    setting: str | None = None

    @property
    def path(self):
        paths = (folder / f"{self.name}.{end}" for folder in _FOLDERS for end in ("spvasm", "cl"))
        return next(filter(Path.exists, paths))

    def says(self, directive, default=None):
        found = re.search(rf"^(?:;|//) {directive}: (.*)", self.path.read_text(), re.MULTILINE)
        return found[1] if found else default

    def code(self):
        if self.path.suffix == ".cl":
            return self.path.read_bytes()
        return tools.spirv_as(expand(self.path.read_text()), version=self.says("VERSION", "1.2"))

    def transcript(self, folder):
        host = ["python", "-u", "-m", "tests.quirks.bare_host", self.says("ITEMS", "1")]
        host.append(self.says("LAUNCHES", "1"))
        settings = [f"TMPDIR={folder}", "RUSTICL_DEBUG=program", *filter(None, [self.setting])]
        done = subprocess.run(
            ["env", *settings, *drivers.on(drivers.current(), *host)],
            input=self.code(),
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            timeout=tools.TIMEOUT_SECONDS,
        )
        ending = signal.Signals(-done.returncode).name if done.returncode < 0 else ""
        return os.fsdecode(done.stdout) + ending


def refused(reason):
    return f"(?s){reason}.*refused"


def lacks(capability):
    return refused(f"Unimplemented SPIR-V capability: SpvCapability{capability}")


BUILD_CRASHES, BUILD_NEVER_ENDS = r"(?s)\A(?!.*built:).*SIGSEGV", r"(?s)\A(?!.*built:).*SIGPROF"
LAUNCH_CRASHES = "built: .*\nSIGSEGV"
SHOW_CODE = "AMD_DEBUG=cs,asm"
NO_AVX_512 = "GALLIUM_OVERRIDE_CPU_CAPS=avx"

PROBES = {
    Quirk.VALIDATES: Probe("phi_edges", refused("does not match block's predecessor count")),
    Quirk.NO_DEBUG_INFO: Probe("debug", refused("Unsupported extension: OpenCL.DebugInfo")),
    Quirk.NO_UNKNOWN_CAPABILITIES: Probe("unused_capability", lacks("MemoryAccessAliasing")),
    Quirk.NO_GLOBALS_IN_SOURCE: Probe("global", refused("must reside in constant address")),
    Quirk.NO_IMPORTS: Probe("import", refused("Unresolved external reference")),
    Quirk.NO_CALLED_KERNELS: Probe("called_kernels", refused("may not be targeted by both")),
    Quirk.NO_INLINE_ASSEMBLY: Probe("inline_assembly", refused("Asm(Target)?INTEL")),
    Quirk.NO_SIZE_QUERIES: Probe("size_query", refused("SpvOpSizeOf")),
    Quirk.NO_QUADS: Probe("quad", "(?s)Unsupported intrinsic.*quad_swap"),
    Quirk.NO_FLOAT_MODES: Probe("subnormal_floats", refused("Cannot flush to zero and preserve")),
    Quirk.NO_TANGLED_LOOPS: Probe("loop_entries", "built: .*\nSIGPROF"),
    Quirk.NO_PIPES: Probe("pipe", lacks("Pipes")),
    Quirk.NO_DEVICE_LAUNCHES: Probe("device_launch", lacks("DeviceEnqueue")),
    Quirk.NO_BUILT_IN_CASTS: Probe("built_in_bytes", BUILD_NEVER_ENDS),
    Quirk.NO_PRINTF_STARS: Probe("printf_stars", refused("expected 'pointer'")),
    Quirk.PRINTS_ONLY_LITERALS: Probe("printf_strings", refused("pointer to a constant variable")),
    Quirk.STALE_PRINTS: Probe("long_print", "launch 1\nlaunch 0\n", "amd"),
    Quirk.GENERIC_IS_GLOBAL: Probe("generic_pointers", LAUNCH_CRASHES),
    Quirk.NULL_IS_ALL_ONES: Probe("null_bits", "values: -1 -1 "),
    Quirk.UNSIGNED_DIFFERENCES: Probe("pointer_differences", f"values: {2**30 - 2} "),
    Quirk.LOSES_POINTERS: Probe("loop_pointers", "values: 10 1 1 1 0"),
    Quirk.NO_POINTER_CONSTANTS: Probe("pointer_constants", refused("expected 'constant'")),
    Quirk.NO_NULL_ACCESSES: Probe("null_accesses", refused("expected 'pointer'")),
    Quirk.NO_POINTER_VECTORS: Probe("pointer_vector", refused("is not a scalar type")),
    Quirk.NO_UNTYPED_POINTERS: Probe("untyped_pointer", BUILD_CRASHES, "amd"),
    Quirk.NO_PRIVATE_GLOBALS: Probe("private_global", refused("outside of a function")),
    Quirk.NO_VARIABLE_ARRAYS: Probe("variable_array", lacks("VariableLengthArray")),
    Quirk.MISJUDGES_COPIES: Probe("sized_copies", "values: 30 "),
    Quirk.LOADS_EAGERLY: Probe("optional_input", LAUNCH_CRASHES, spared="amd"),
    Quirk.ROUNDS_LOCAL_ADDRESSES: Probe("local_alignment", "values: 10 20 ", spared="amd"),
    Quirk.SLOW_GLOBAL_READS: Probe("copy", r"\tglobal_load_b32", "amd", setting=SHOW_CODE),
    Quirk.LONG_OFFSETS: Probe("small_index", r"\tv_lshlrev_b64", "amd", setting=SHOW_CODE),
    Quirk.NO_SYSTEM_SCOPE: Probe("scopes", refused("Invalid memory scope")),
    Quirk.NO_FLOAT_ATOMICS: Probe("float_atomics", "(?s)Unsupported opcode.*SIGABRT", "radeonsi"),
    Quirk.NO_PRIVATE_ATOMICS: Probe("private_atomics", LAUNCH_CRASHES),
    Quirk.NO_NARROW_ATOMICS: Probe("narrow_atomics", "misaligned atomic", "amd", spared="llvmpipe"),
    Quirk.NARROW_BLOCKS: Probe("copy", "built: 512 of 1024 items", "amd"),
    Quirk.RECYCLES_SVM: Probe("copy", "page fault at 0", "amd", setting="FREED_SVM=4194304"),
    Quirk.WIDE_WAVES: Probe(
        "required_subgroup", "subgroups of 64", "radeonsi", setting="AMDGPU_GPU_ID=vega20"
    ),
    Quirk.GROUP_IS_SUBGROUP: Probe("group_sum", "values: 64 ", "amd"),
    Quirk.FULL_LAST_SUBGROUP: Probe("last_subgroup", "values: (32|64) ", "amd"),
    Quirk.SHALLOW_INLINING: Probe("inlining", "SIGSEGV", spared="amd"),
    Quirk.ROUNDS_REMAINDERS: Probe("exact_remainders", r"values: (?!19 )", "amd"),
    Quirk.CLAMPS_CONVERSIONS: Probe("narrow_conversions", "values: 255 "),
    Quirk.FAULTY_MATH: Probe("gamma", "values: 1 ", "amd"),
    Quirk.UNFUSED_FMA: Probe("unfused_math", "values: 0 ", spared="amd"),
    Quirk.MISROUNDS_DOUBLES: Probe("whole_doubles", "values: 1 ", spared="amd", setting=NO_AVX_512),
    Quirk.ESTIMATES_DIVISION: Probe("float_division", "values: 0 ", "amd", spared="llvmpipe"),
    Quirk.MERGES_CONVERSIONS: Probe("conversions", f"values: {2**24 + 1} ", "amd"),
    Quirk.REORDERS_SUMS: Probe("float_order", "values: 3 "),
}


def each_probe(field):
    """Each runs on just the driver that this field names."""
    alone = pytest.mark.not_on_card("a probe names its driver")
    cases = [
        pytest.param(quirk, probe, id=quirk.name, marks=[pytest.mark.drivers(driver), alone])
        for quirk, probe in PROBES.items()
        if (driver := getattr(probe, field))
    ]
    return pytest.mark.parametrize(("quirk", "probe"), cases)


def quirks_of(context):
    from globargs.runtime.device import target_of

    return target_of(context.devices[0]).quirks


def test_every_quirk_has_a_probe():
    assert [quirk.name for quirk in Quirk if quirk not in PROBES] == []


@each_probe("driver")
def test_the_bare_driver_shows_it(quirk, probe, context, tmp_path):
    assert quirk in quirks_of(context)
    said = probe.transcript(tmp_path)
    assert re.search(probe.symptom, said), said


@each_probe("spared")
def test_a_driver_without_it_is_right(quirk, probe, context, tmp_path):
    assert quirk not in quirks_of(context)
    assert f"values: {probe.says('RUN')} " in probe.transcript(tmp_path)


# Their probes only read off a number, and need no repair.
_HARMLESS = {Quirk.NULL_IS_ALL_ONES, Quirk.WIDE_WAVES}


@pytest.mark.parametrize(
    "quirk", [q for q, p in PROBES.items() if p.path.suffix != ".cl" and q not in _HARMLESS]
)
def test_the_quirk_is_why_we_repair_or_refuse_its_probe(quirk):
    def handling(quirks):
        request = Request(target=targets.RUSTICL._replace(quirks=quirks), purpose="load")
        product = flow.run(code, "spv", "spv", request)[1]
        return product.repairs, product.obstacles

    code = PROBES[quirk].code()
    assert handling(frozenset({quirk})) != handling(frozenset())
