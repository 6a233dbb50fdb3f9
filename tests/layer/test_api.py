"""The OpenCL API under the layer, from C and under AddressSanitizer. host.c holds the checks."""

import os
from pathlib import Path

import pytest

from tests.layer.conftest import withheld
from tests.support import drivers

pytestmark = pytest.mark.drivers("llvmpipe", "radeonsi")
only_llvmpipe = pytest.mark.drivers("llvmpipe")


def said(lines, verb):
    return [words[2:] for words in lines if words[:2] == ["spy", verb]]


@pytest.mark.parametrize(
    "scenarios", ["il il_khr source_in_pieces programs kernels binaries", "linking failures"]
)
def test_scenarios_pass_and_free_their_storage(layer, scenarios):
    layer.spy()
    lines = layer.c(*scenarios.split())
    assert said(lines, "alloc")
    assert sorted(said(lines, "alloc")) == sorted(said(lines, "free"))


@only_llvmpipe
def test_a_module_that_the_driver_never_sees_behaves_alike(layer):
    layer.spy()
    lines = layer.c("il", "il_khr", "programs", "kernels", "binaries", form=withheld)
    assert said(lines, "il")
    assert [str((layer.folder / "counter.spv").stat().st_size)] not in said(lines, "il")


@only_llvmpipe
def test_the_host_fails_without_the_layer(layer):
    launcher = ["env", "-u", "OPENCL_LAYERS", *drivers.on("llvmpipe")]
    assert "is -11, not 0" in layer.c("il", launcher=launcher, succeeds=False).stderr


@only_llvmpipe
def test_threads_share_a_cold_cache_and_a_program(layer):
    layer.c("threads")
    assert len(layer.entries()) == 2


def test_storage_is_freed_after_the_last_launch(layer):
    layer.spy()
    lines = layer.c("lifetime")
    first, second = (["spy", "free", *address] for address in said(lines, "alloc"))
    order = [["host", "open"], first, ["host", "finished"], second]
    assert [line for line in lines if line in order] == order


def test_the_applications_list_is_merged_with_ours(layer):
    layer.spy()
    lines = layer.c("exec_info")
    [ours], [own] = said(lines, "alloc")
    # A new kernel, the application's call, a clone, and the application's empty list.
    assert said(lines, "list") == [[ours], [own, ours], [own, ours], [ours]]


@pytest.mark.drivers("radeonsi")
def test_each_device_has_its_own_storage(layer):
    layer.spy()
    (shim,) = Path(os.environ["OCL_ICD_VENDORS"]).parent.glob("libamdgpu_noop_drm_shim.so")
    launcher = ["with-rusticl", "--preload", shim]
    lines = layer.c("two_devices", launcher=launcher, RUSTICL_ENABLE="radeonsi,llvmpipe")
    cpu, gpu = said(lines, "alloc")
    launches = lines[lines.index(["host", "launching"]) :]
    assert said(launches, "list")[-3:] == [cpu, gpu, cpu]


@pytest.mark.parametrize(
    ("hidden", "flags"),
    [("svm", ()), ("svm addresses", ("-DNO_POINTERS",))],
    ids=["addresses", "plain"],
)
def test_buffers_stand_in_for_svm(layer, hidden, flags):
    layer.spy(hidden)
    lines = layer.c("il", "programs", "kernels", "binaries", "lifetime", flags=flags)
    assert not said(lines, "alloc")
    assert bool(said(lines, "list")) == (hidden == "svm")


@only_llvmpipe
def test_the_helper_is_apart_from_the_application(layer, tmp_path):
    for name in ("hashlib", "globargs", "sitecustomize"):
        (tmp_path / f"{name}.py").write_text("raise SystemExit('a module of the application')")
    # The application gets these; `globargs run` itself does not.
    settings = [f"PYTHONPATH={tmp_path}", "PYTHONHOME=/absent", "LD_PRELOAD=libasan.so.8"]
    launcher = ["env", f"--chdir={tmp_path}", *settings, "with-rusticl"]
    layer.c("il", launcher=launcher)
    layer.c("detach", "source_in_pieces", launcher=launcher)
