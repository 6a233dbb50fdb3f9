"""Programs from DPC++ under `globargs run`. The checks themselves are in the C++ files."""

import functools
import os
import re
import signal
import subprocess
from pathlib import Path

import pytest

from tests.layer.conftest import Layer
from tests.support import drivers, tools
from tests.sycl import dpcpp

CHECKS = [
    name
    for path in sorted(dpcpp.HERE.glob("*.[ch]pp"))
    for name in re.findall(r"^CHECK\((\w+)\)", path.read_text(), re.MULTILINE)
    if name != "false_assertion"
]
DEVICES = {"llvmpipe": "device rusticl llvmpipe", "amd": "device rusticl .*radeonsi, navi31"}
INTELS_ONLY = dpcpp.PREFIX / "etc/OpenCL/vendors"

pytestmark = pytest.mark.drivers("llvmpipe")
each_build = pytest.mark.parametrize("build", dpcpp.BUILDS)


@functools.cache
def layer():
    """One for all, so that each module is repaired once."""
    return Layer(
        tools.cache_folder() / f"sycl-{drivers.current()}-{os.getpid()}", drivers.current()
    )


def run(build, *checks, **variables):
    command = drivers.on(drivers.current(), dpcpp.program(build), *checks)
    return layer().run(*command, **{"SYCL_DEVICE_ALLOWLIST": None} | variables)


def lines_of(done):
    lines = done.stdout.decode().splitlines()
    assert lines and re.match(DEVICES[drivers.current()], lines[0]), done.stderr
    return lines


def on_intels_driver(build, *checks):
    variables = os.environ | {"OCL_ICD_VENDORS": str(INTELS_ONLY)}
    done = subprocess.run([dpcpp.program(build), *checks], env=variables, capture_output=True)
    lines = done.stdout.decode().splitlines()
    assert lines[0].startswith("device Intel")
    return lines


@each_build
def test_every_check_and_then_a_false_assertion(build):
    done = run(build, *CHECKS, "false_assertion")
    lines = lines_of(done)
    verdicts = [line for line in lines if line.startswith(("passed ", "failed "))]
    assert verdicts == [f"passed {name}" for name in CHECKS], done.stderr
    assert {"streamed -42 1.5", "subgroups 8 16 32"} <= set(lines)
    assert "unless required 32" in lines or drivers.current() != "amd"

    # Each set of specialisation constants is a program of its own, with its own globals.
    (seen,) = (line for line in lines if line.startswith("seen "))
    assert seen in on_intels_driver(build, "specialisation", "image_scope_across_builds")

    assert done.returncode == -signal.SIGABRT
    message = r".*language.hpp:\d+: .*global id: \[2,1,0\].* Assertion `.* != forbidden` failed.\n"
    assert re.fullmatch(message, done.stderr)


def test_a_list_of_allowed_devices_that_the_user_set_is_kept():
    done = run("O2", SYCL_DEVICE_ALLOWLIST="BackendName:level_zero")
    assert "No device of requested type available" in done.stderr


def test_globals_work_in_a_program_from_the_runtimes_own_cache(tmp_path):
    for _ in range(2):
        done = run("O2", "specialisation", SYCL_CACHE_PERSISTENT=1, SYCL_CACHE_DIR=tmp_path)
        assert lines_of(done)[1:] == ["passed specialisation"], done.stderr
        assert any(b"GLOBRUN" in path.read_bytes() for path in Path(tmp_path).rglob("*.bin"))


@pytest.mark.not_on_card("no device of rusticl's takes part")
def test_a_loader_without_rusticl_gets_a_warning():
    done = layer().run(dpcpp.program("O2"), OCL_ICD_VENDORS=INTELS_ONLY)
    assert done.stdout.startswith(b"device Intel")
    assert done.stderr.count("loader does not find rusticl") == 1


def test_other_programs_are_not_told_of_doubles():
    """With them, the product would be computed in doubles."""
    source = "kernel void k(global long *out) { *out = sizeof(1.0f * 0.1); }"
    report = layer().python(source)
    assert report.values == [[4, 4]]
    assert "cl_khr_fp64" not in report.extensions
    assert "cl_khr_int64_extended_atomics" in report.extensions
