import os
import sys
from pathlib import Path

import pytest

import globargs
from benchmarks import amd_code
from globargs.stats import measure
from tests.runtime.modules import BASIC, spirv
from tests.support import tools

on_shim = pytest.mark.drivers("radeonsi")

TELLING_KERNELS = "global int g = 1;" + "".join(
    f"""__attribute__((reqd_work_group_size(64, 1, 1))) kernel void lds{kib}(global int *out) {{
        local int shared[{kib * 256}];
        shared[out[0]] = g;
        barrier(CLK_LOCAL_MEM_FENCE);
        out[0] = shared[out[1]];
    }}"""
    for kib in range(1, 7)
)
TELLING_KERNELS += """kernel void scratch(global int *out, char c) {
    int own[300];
    for (int i = 0; i < 300; i++) own[i] = out[i];
    out[0] = own[c];
}"""


@on_shim
def test_figures_belong_to_their_kernels(capfd):
    result = measure.measure(tools.translate(tools.compile_opencl(TELLING_KERNELS)), None)
    *sharing, scratch = result["kernels"]
    assert result["gpu"] == "navi21"
    assert {k["name"]: k["lds_bytes"] for k in sharing} == {
        f"lds{n}": 1024 * n for n in range(1, 7)
    }
    assert {(k["scratch_bytes"], k["argument_bytes"]) for k in sharing} == {(0, 16)}
    assert (scratch["lds_bytes"], scratch["argument_bytes"]) == (0, 9)
    assert scratch["scratch_bytes"] >= 1200
    assert all(k["vgprs"] and k["sgprs"] and k["code_bytes"] for k in result["kernels"])
    assert capfd.readouterr() == ("", "")
    lines = measure.as_text(result).splitlines()
    assert "navi21" in lines[0]
    assert dict(zip(lines[2].split()[-4:], lines[4].split()[-4:], strict=True))["LDS"] == "2048"


@on_shim
@pytest.mark.parametrize("gpu", amd_code.GPUS)
def test_lowering_adds_no_spills(gpu):
    kernels = [("once", 8, amd_code.once(8)), ("live", 8, amd_code.live(8))]
    kernels.append(("crowded", 64, amd_code.live(64)))
    figures = amd_code.figures(amd_code.module(kernels), gpu)
    assert amd_code.spills(figures["crowded_by_hand"]) > 0
    for name, _, _ in kernels:
        ours, by_hand = figures[name], figures[f"{name}_by_hand"]
        for key in ("spilled_sgprs", "spilled_vgprs", "scratch_bytes"):
            assert ours[key] <= by_hand[key]
        assert ours["code_bytes"] <= 1.05 * by_hand["code_bytes"]


@pytest.mark.drivers("llvmpipe")
@pytest.mark.not_on_card("it would be given the code of another chip")
def test_a_gpu_can_be_named_from_another_driver():
    result = measure.measure(spirv(BASIC), "gfx1201")
    assert "gfx1201" in result["device"]
    assert [kernel["name"] for kernel in result["kernels"]] == ["add", "dirty", "get", "plain"]


@pytest.fixture
def ordinary_python(tmp_path, monkeypatch):
    """Makes a Python that has rusticl's libraries but no shim loaded, as on an ordinary system."""
    rusticl = Path(os.environ["OCL_ICD_VENDORS"])
    python = Path(os.environ["GLOBARGS_CI_HOME"], "venv", "bin", "python")

    def install(*, with_shim):
        folder = rusticl.parent
        if not with_shim:
            folder = tmp_path / "lib"
            folder.mkdir()
            for library in rusticl.parent.glob("*.so*"):
                if library.name.startswith(("libRusticl", "libc.so")):
                    (folder / library.name).write_bytes(library.read_bytes())
                elif "shim" not in library.name:
                    (folder / library.name).symlink_to(library)
        loader = f"'{rusticl.parent}/ld-linux-x86-64.so.2' --library-path '{folder}'"
        script = tmp_path / "python"
        script.write_text(f"#!/bin/sh\nexec {loader}:/usr/lib/x86_64-linux-gnu '{python}' \"$@\"\n")
        script.chmod(0o755)
        monkeypatch.setattr(sys, "executable", str(script))
        monkeypatch.setenv("OCL_ICD_VENDORS", str(folder / rusticl.name))
        monkeypatch.delenv("AMDGPU_GPU_ID")

    return install


@on_shim
def test_the_shim_is_found_beside_rusticl(ordinary_python):
    ordinary_python(with_shim=True)
    assert "navi31" in measure.measure(spirv(BASIC), "navi31")["device"]


@on_shim
def test_a_missing_shim_is_named(ordinary_python):
    ordinary_python(with_shim=False)
    with pytest.raises(globargs.Error, match="install mesa-drm-shim"):
        measure.measure(spirv(BASIC), "navi31")


@on_shim
@pytest.mark.parametrize("gpu", ["navi99", "", "a b"])
def test_an_unknown_gpu_is_refused(gpu):
    with pytest.raises(globargs.Error, match=f"no GPU named '{gpu}'; try navi21"):
        measure.measure(spirv(BASIC), gpu)


def test_without_rusticl_it_says_what_to_install():
    with pytest.raises(globargs.Error, match="install mesa-opencl-icd"):
        measure.measure(spirv(BASIC), "navi21")
