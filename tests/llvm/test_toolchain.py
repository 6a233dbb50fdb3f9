import os
import re
import shutil

import pytest

import globargs
from globargs.llvm import bitcode
from tests.llvm.support import TARGET, assemble
from tests.support import tools

SOURCE = """
__device__ int n = 1;
__device__ NOINLINE int next() { return n++; }
KERNEL k(int *out) { *out = next(); }
"""
# For SPIR-V targets the HIP driver ignores -g.
DEBUG = ("-Xclang", "-debug-info-kind=limited")


@pytest.fixture
def only(tmp_path, monkeypatch):
    """Leaves just these programs on PATH, each under the name given."""

    def install(**programs):
        for name, real in programs.items():
            (tmp_path / name.replace("_", "-")).symlink_to(shutil.which(real))
        monkeypatch.setenv("PATH", str(tmp_path))

    return install


def writer(data):
    return bitcode.read_header(data).version


@pytest.mark.parametrize("version", tools.LLVM_VERSIONS)
@pytest.mark.parametrize("flags", [["-O0"], ["-O2", *DEBUG]])
def test_the_producer_can_read_the_output(version, flags):
    result = globargs.lower(tools.compile_hip(SOURCE, *flags, llvm=version))
    assert (writer(result.module), result.warnings) == (version, [])
    text = tools.llvm_dis(result.module, llvm=version)
    assert "@__chip_gvararg_k" in text
    assert ("DICompileUnit" in text) == (DEBUG[1] in flags)


@pytest.mark.parametrize("version", tools.LLVM_VERSIONS)
def test_strip_debug(version):
    module = tools.compile_hip(SOURCE, *DEBUG, llvm=version)
    result = globargs.lower(module, strip_debug=True)
    assert "!DI" in tools.llvm_dis(module, llvm=version)
    assert "!DI" not in tools.llvm_dis(result.module, llvm=version)


@pytest.mark.parametrize("version", tools.LLVM_VERSIONS)
def test_clang_alone_is_enough(only, version):
    module = tools.compile_hip(SOURCE, llvm=version)
    expected = globargs.lower(module).report
    only(clang=f"clang-{version}")
    result = globargs.lower(module)
    assert (writer(result.module), result.warnings, result.report) == (version, [], expected)


def test_unsuffixed_tools_are_used_only_if_they_are_the_right_version(only):
    old, new = (tools.compile_hip(SOURCE, llvm=version) for version in (19, 22))
    only(llvm_as="llvm-as-19", llvm_dis="llvm-dis-19")
    assert writer(globargs.lower(old).module) == 19
    assert writer(globargs.lower(new).module) >= 22


@pytest.mark.parametrize("version", [15, 19])
def test_llvmlite_does_the_job_and_says_that_the_version_changes(only, version):
    module = tools.compile_hip(SOURCE, *DEBUG, llvm=version)
    only()
    result = globargs.lower(module)
    assert result.report["kernels"][0]["implicit_args"] == ["n"]
    (warning,) = result.warnings
    assert f"install llvm-{version} " in warning


def test_input_that_a_newer_llvm_rejects_is_not_called_our_fault(only):
    bitcode = tools.compile_opencl(
        """global int n = 1;
        __attribute__((noinline)) kernel void inner(global int *out) { *out = n++; }
        kernel void outer(global int *out) { inner(out); }"""
    )
    only(llvm_as_22="llvm-as-22", llvm_dis_22="llvm-dis-22")
    with pytest.raises(globargs.Error, match=r"not valid for LLVM 22 .*install the llvm-19"):
        globargs.lower(bitcode)


def test_a_version_can_be_chosen():
    module = tools.compile_hip(SOURCE, llvm=15)
    assert writer(globargs.lower(module, llvm_version=19).module) == 19
    with pytest.raises(globargs.Error, match="install the llvm-39 package"):
        globargs.lower(module, llvm_version=39)


def test_a_missing_translator_is_named(only):
    module = tools.compile_hip(SOURCE)
    only(llvm_as_19="llvm-as-19", llvm_dis_19="llvm-dis-19")
    with pytest.raises(globargs.Error, match="install the llvm-spirv-19 package"):
        globargs.lower(module, output_format="spv")


def test_the_translator_gets_just_the_extensions_it_asks_for():
    module = assemble("""
    @sum = addrspace(1) global float 0.0
    define spir_kernel void @k() {
      %old = atomicrmw fadd ptr addrspace(1) @sum, float 1.0 monotonic
      ret void
    }""")
    text = globargs.lower(module, output_format="spvasm", validate=True).module.decode()
    assert re.findall('OpExtension "(.*)"', text) == ["SPV_EXT_shader_atomic_float_add"]


@pytest.mark.parametrize("version", tools.LLVM_VERSIONS)
def test_text_is_read_however_it_was_saved(version):
    text = tools.llvm_dis(tools.compile_hip(SOURCE, llvm=version), llvm=version)
    expected = globargs.lower(text.encode()).module
    assert writer(tools.llvm_as(expected, llvm=version)) == version
    crlf = text.replace("\n", "\r\n")
    loose = text.partition("\n")[2].replace(" = ", "\t=\n  ").replace("{\n", "{ ; @n, call @f()\n")
    for saved in crlf.encode("utf-8-sig"), crlf.encode("utf-16"), loose.encode():
        assert globargs.lower(saved).module == expected


def test_text_with_nothing_to_lower_keeps_its_comments():
    text = f"; mine\n{TARGET}define spir_kernel void @k() {{ ret void }}".encode()
    assert globargs.lower(text).module == text


def test_broken_debug_info_is_an_error_and_not_silently_dropped():
    text = tools.llvm_dis(tools.compile_hip(SOURCE, *DEBUG))
    broken = re.sub(r"!llvm.dbg.cu = .*", "", text)
    with pytest.raises(globargs.Error, match="invalid debug info"):
        globargs.lower(broken.encode(), llvm_version=19)


def test_bitcode_that_prints_as_a_gigabyte_is_refused():
    # Bitcode shares the two halves of each sum, and printing spells both out.
    name = "@" + "g" * 4000
    lines = [f"{name} = addrspace(1) global i64 0", "define i64 @f() {"]
    lines.append(f"%v0 = ptrtoint ptr addrspace(1) {name} to i64")
    lines += [f"%v{n + 1} = add i64 %v{n}, %v{n}" for n in range(18)]
    module = assemble("\n".join([*lines, "ret i64 %v18", "}"]), 15)
    folded = tools.opt(module, "-passes=sccp", llvm=15)
    assert len(folded) < 20_000
    with pytest.raises(globargs.Error, match="wrote far more"):
        globargs.lower(folded)


def test_llvmlite_imports_nothing_from_the_working_directory(only, tmp_path, monkeypatch):
    module = tools.compile_hip(SOURCE, llvm=22)
    only()
    (tmp_path / "llvmlite.py").write_text("raise SystemExit(9)")
    monkeypatch.chdir(tmp_path)
    assert globargs.lower(module).report["kernels"][0]["implicit_args"] == ["n"]
    assert os.listdir(tmp_path) == ["llvmlite.py"]
