"""Unified shared memory, under AddressSanitizer. The programs in usm/ hold the checks."""

import itertools
import os
from pathlib import Path

import pytest

from tests.layer.conftest import HERE, SANITIZED, compile_c
from tests.layer.test_api import said
from tests.support import drivers, hipcc, tools

pytestmark = pytest.mark.drivers("llvmpipe")


def run(layer, name, *words, **options):
    flags = (*SANITIZED, "-Wno-unused", "-I", HERE / "usm", "-pthread", "-lOpenCL")
    program = compile_c(f"usm/{name}.c", *flags)
    return layer.sanitized(program, HERE / "usm/kernels.cl", *map(str, words), **options)


def bytes_moved(lines, memory=None):
    """To the card and back, of the allocation that the program has named."""
    if not memory:
        lines = list(itertools.dropwhile(lambda words: words[:2] != ["host", "memory"], lines))
    start, size = memory or lines[0][2:]
    inside = range(int(start, 16), int(start, 16) + int(size))
    copies = said(lines, "copy")
    return tuple(sum(int(each[2]) for each in copies if int(each[n], 16) in inside) for n in (0, 1))


def test_the_extension_keeps_its_specification_and_frees_its_memory(layer):
    layer.spy()
    scenarios = "offer allocating queries commands arguments system_calls double_buffering"
    # llvmpipe's memory comes from the sanitizer, which ends the program when it gets none.
    first = ["out_of_memory"] * (layer.driver == "amd")
    lines = run(layer, "api", *first, *scenarios.split(), "freeing_in_use", "failed_event")
    assert sorted(said(lines, "free")) == sorted(a for a in said(lines, "alloc") if a != ["(nil)"])


@pytest.mark.drivers("amd")
def test_only_what_a_command_can_use_moves(layer):
    layer.spy()
    lines = run(layer, "api", "moving")
    (memory,) = (words[2:] for words in lines if words[:2] == ["host", "memory"])
    starts = [at for at, words in enumerate(lines) if words[:2] == ["host", "step"]]
    steps = itertools.pairwise([*starts, len(lines)])
    assert {lines[start][2]: bytes_moved(lines[start:end], memory) for start, end in steps} == {
        "unused": (0, 0),
        "read": (65536, 0),
        "written": (4096, 65536),
        "waited": (0, 0),
        "filled": (0, 10),
    }


@pytest.mark.drivers("amd")
def test_what_cannot_be_kept_in_step_is_refused(layer):
    (shim,) = Path(os.environ["OCL_ICD_VENDORS"]).parent.glob("libamdgpu_noop_drm_shim.so")
    launcher = ["with-rusticl", "--preload", f"{os.environ['GLOBARGS_CI_CARD']} {shim}"]
    run(layer, "api", "two_devices", launcher=launcher, RUSTICL_ENABLE="radeonsi,llvmpipe")


RECYCLINGS = ["svm_to_buffer", "svm_to_small_buffers", "buffer_to_svm", "svm_to_smaller_svm"]


@pytest.mark.drivers("amd")
def test_freed_memory_is_not_mixed_up(layer):
    run(layer, "recycling", *RECYCLINGS, "usm_and_globals", "at_random")


@pytest.mark.drivers("amd")
@pytest.mark.parametrize("scenario", RECYCLINGS[:3])
def test_the_bare_driver_mixes_it_up_even_with_our_setting(layer, scenario):
    launcher = ["env", "-u", "OPENCL_LAYERS", "with-rusticl"]
    done = run(layer, "recycling", scenario, launcher=launcher, succeeds=False)
    assert "page fault" in done.stderr or "SEGV" in done.stderr


@pytest.mark.parametrize(("seed", "threads"), [(1, 1), (2, 3)])
def test_random_work_agrees_with_plain_arrays(layer, seed, threads):
    run(layer, "model", seed, 500, threads)


@pytest.mark.skipif(not hipcc.HIPCC, reason="HIPCC does not name an installed hipcc")
def test_a_hip_program_sees_one_memory(layer, tmp_path):
    headers, program = drivers.CHECKOUT / "tests/chipstar/hipcc", tmp_path / "managed"
    tools.run(hipcc.HIPCC, "-O2", "-I", headers, HERE / "usm/managed.hip", "-o", program)
    layer.spy()
    done = layer.run(*hipcc.command(program))
    lines = [line.split() for line in done.stdout.decode().splitlines()]
    assert ["PASSED"] in lines, (done.stdout[-300:], done.stderr)
    assert bytes_moved(lines) == ((1 << 20, 1 << 20) if layer.driver == "amd" else (0, 0))
