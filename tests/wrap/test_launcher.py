import os
import shutil
import signal
import sys

import pytest

import globargs
from globargs.pipeline import formats
from tests.chipstar import modules
from tests.chipstar.protocol import Host
from tests.support import tools

DEVICE = ["-x", "hip", "--offload=spirv64", "-nogpulib", "-nogpuinc", "-include", tools.PRELUDE]
CLANG = ["clang-19", *DEVICE, "-O1"]
WRAP = [sys.executable, "-m", "globargs", "wrap"]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """Its name needs quoting wherever the hook might pass it through a shell."""
    path = tmp_path / "a b'$c"
    path.mkdir()
    monkeypatch.chdir(path)
    monkeypatch.setenv("TMPDIR", str(path))
    shutil.copy(modules.HERE / "form1.hip", "main.hip")
    (path / "other.hip").write_text("__device__ int n = 1; KERNEL other() { n++; }")
    return path


def device_code(path):
    """The first SPIR-V module in an object or a bundle."""
    data = path.read_bytes()
    if formats.detect(data[max(data.find(b"__CLANG_OFFLOAD_BUNDLE__\2"), 0) :]) == "spv":
        return data
    (module,) = formats.device_entries(data[data.index(b"__CLANG_OFFLOAD_BUNDLE__\2") :]).values()
    return module


def is_lowered(path):
    module = device_code(path)
    return b"__chip_var_info_" in module and globargs.lower(module, strict=True).module == module


@pytest.mark.drivers("llvmpipe")
def test_an_object_from_plain_clang_runs(folder, queue):
    done = tools.cli("wrap", *CLANG, "-g", "-c", "main.hip", "-o", "main.o")
    assert (done.returncode, done.stderr) == (0, "")
    assert Host(queue, device_code(folder / "main.o")).results("step", 4) == modules.FIRST_STEP
    assert sorted(os.listdir(folder)) == ["main.hip", "main.o", "other.hip"]


def test_several_sources_and_default_output_names(folder):
    assert tools.cli("wrap", *CLANG, "-c", "main.hip", "other.hip").returncode == 0
    assert is_lowered(folder / "main.o")
    assert is_lowered(folder / "other.o")


def test_parallel_make(folder):
    command = " ".join(map(str, [*WRAP, *CLANG]))
    (folder / "Makefile").write_text(f"all: main.o other.o\n%.o: %.hip\n\t{command} -c $< -o $@\n")
    tools.run("make", "-j2")
    assert is_lowered(folder / "main.o")
    assert is_lowered(folder / "other.o")


def test_cmake_launchers(folder):
    (folder / "CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.21)
        project(demo CXX)
        add_library(demo OBJECT main.cpp)
        target_compile_options(demo PRIVATE "SHELL:{" ".join(map(str, DEVICE))}")
        add_executable(host host.cpp)
    """)
    source = folder.parent / "source"
    shutil.copytree(folder, source)
    shutil.copy("main.hip", source / "main.cpp")
    (source / "host.cpp").write_text("int main() { return 0; }")
    launchers = [f"-DCMAKE_CXX_{kind}_LAUNCHER={';'.join(WRAP)}" for kind in ("COMPILER", "LINKER")]
    tools.run(
        "cmake", "-S", source, "-B", source / "build", "-DCMAKE_CXX_COMPILER=clang++-19", *launchers
    )
    tools.run("cmake", "--build", source / "build", "-j2")
    assert is_lowered(source / "build/CMakeFiles/demo.dir/main.cpp.o")
    tools.run(source / "build/host")


def test_host_only_commands_pass_through(folder):
    (folder / "host.c").write_text("int main(void) { return 0; }")
    tools.run("cc", "-c", "host.c", "-o", "direct.o")
    done = tools.cli("wrap", "cc", "-c", "host.c", "-o", "wrapped.o")
    assert (done.returncode, done.stderr) == (0, "")
    assert (folder / "wrapped.o").read_bytes() == (folder / "direct.o").read_bytes()
    assert tools.cli("wrap", "cc", "--version").stdout == tools.run("cc", "--version")


def test_the_compilers_status_is_passed_on():
    assert tools.cli("wrap", "true").returncode == 0
    assert tools.cli("wrap", "sh", "-c", "exit 7").returncode == 7
    assert tools.cli("wrap", "sh", "-c", "kill -TERM $$").returncode == 128 + signal.SIGTERM


def test_a_missing_compiler_is_one_message():
    done = tools.cli("wrap", "no-such-compiler", "-c", "x.hip")
    assert done.returncode == 1
    assert done.stderr.startswith("globargs: error: cannot run no-such-compiler")


@pytest.mark.parametrize(
    "command",
    [
        ["ld", "-r", "plain.o", "-o", "out"],
        ["env", "-u", "COMPILER_PATH", *CLANG, "-c", "other.hip", "-oout"],
        [*CLANG, "--offload-device-only", "-emit-llvm", "-c", "other.hip", "-o", "out"],
    ],
    ids=["object built without wrap", "hook bypassed", "no device step"],
)
def test_unlowered_device_code_is_not_left_behind(folder, command):
    tools.run(*CLANG, "-c", "other.hip", "-o", "plain.o")
    done = tools.cli("wrap", *command)
    assert done.returncode == 1
    assert "removed out, which held device code that was not lowered" in done.stderr
    assert not (folder / "out").exists()
    assert (folder / "plain.o").exists()


def test_a_global_that_stays_is_reported_against_its_source(folder):
    (folder / "user.hip").write_text("extern __device__ int far; KERNEL k() { far++; }")
    done = tools.cli("wrap", *CLANG, "-c", "user.hip")
    assert done.returncode == 0
    assert done.stderr.startswith("user.hip: warning: ")
    assert "'far' stays program-scope" in done.stderr


def test_what_the_translator_refuses_gets_a_remedy_that_suits_wrap(folder):
    (folder / "user.hip").write_text("KERNEL k(void **out) { *out = __builtin_frame_address(0); }")
    done = tools.cli("wrap", *CLANG, "-c", "user.hip")
    assert done.returncode == 1
    assert done.stderr.startswith("user.hip: error: cannot be translated: ")
    assert "avoid that in device code" in done.stderr
    assert not (folder / "user.o").exists()
