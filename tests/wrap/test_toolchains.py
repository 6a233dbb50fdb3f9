"""`wrap` round each way in which chipStar's toolchains make SPIR-V."""

import ctypes
import os

import pytest

import globargs
from globargs.pipeline import binaries, formats
from tests.chipstar import modules
from tests.chipstar.protocol import Host
from tests.support import tools
from tests.wrap import stand_in
from tests.wrap.test_launcher import DEVICE

SOURCE = (modules.HERE / "form1.hip").read_text()
BEYOND_GLOBALS = """
__device__ int next = 5;
struct Ticket { long number; NOINLINE __device__ Ticket() : number(next++) {} };
__device__ Ticket ticket;
NOINLINE __device__ long twice(long x) { return 2 * x + next; }
__device__ long (*table[2])(long) = {nullptr, twice};
__attribute__((managed)) long shared = 3;
KERNEL k(long *out) { out[0] = table[!table[0]](ticket.number++) + shared; }
"""


@pytest.fixture
def toolchain(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    folder = stand_in.install(tmp_path / "bin")
    monkeypatch.setenv("COMPILER_PATH", str(folder))
    return folder


def link(toolchain, bitcode, **variables):
    (toolchain / "in.bc").write_bytes(bitcode)
    command = (toolchain / "clang", toolchain / "in.bc", "-o", "out.spv")
    done = tools.cli("wrap", *command, env=os.environ | variables)
    assert done.returncode == 0, done.stderr
    return (toolchain.parent / "out.spv").read_bytes(), done.stderr


each_producer = pytest.mark.parametrize(
    "variables", [{"STAND_IN_TRANSLATOR": ""}, {}], ids=["llvm-spirv", "back end"]
)


@each_producer
@pytest.mark.drivers("llvmpipe")
def test_round_the_pass_plugin(toolchain, queue, variables):
    module, said = link(toolchain, tools.compile_hip(SOURCE, llvm=22), **variables)
    assert (Host(queue, module).results("step", 4), said) == (modules.FIRST_STEP, "")


@each_producer
def test_constructors_tables_and_managed_variables(toolchain, queue, variables):
    bitcode = tools.compile_hip(BEYOND_GLOBALS, "-fgpu-allow-device-init", llvm=22)
    host = Host(queue, link(toolchain, bitcode, **variables)[0])
    assert host.results("k", 1) + host.results("k", 1) == [19, 21]
    host.reset()
    assert host.results("k", 1) == [19]


@each_producer
@pytest.mark.drivers("llvmpipe")
def test_printf_is_kept_from_the_pass_plugin(toolchain, queue, variables, capfd):
    source = """
    __device__ char name[] = "old";
    KERNEL k(long *out) { name[0] = 'O', printf("%*ld %5s.", 3, *out = 7, name); }
    """
    module, _ = link(toolchain, tools.compile_hip(source, llvm=22), **variables)
    assert Host(queue, module).results("k", 1) == [7]
    ctypes.CDLL(None).fflush(None)
    assert capfd.readouterr().out == "  7   Old."


@pytest.mark.drivers("llvmpipe")
@pytest.mark.parametrize("count", [130, 300])
def test_two_kernels_initialise_all_the_variables(toolchain, queue, count):
    variables = "".join(f"__device__ long v{n} = {n};" for n in range(count))
    total = "+".join(f"v{n}++" for n in range(count))
    bitcode = tools.compile_hip(f"{variables} KERNEL k(long *out) {{ *out = {total}; }}", llvm=22)
    host = Host(queue, link(toolchain, bitcode, STAND_IN_TRANSLATOR="")[0])
    assert host.results("k", 1) == [sum(range(count))]
    assert len(host.kernels) <= count + 4


@pytest.mark.drivers("llvmpipe")
@pytest.mark.parametrize("flags", [[], ["--offload-compress"]], ids=["plain", "compressed"])
def test_under_the_new_offload_driver(toolchain, tmp_path, queue, flags):
    (tmp_path / "main.hip").write_text(SOURCE)
    command = ["clang-22", *DEVICE, "-O1", "--offload-new-driver", *flags, "-c", "main.hip"]
    done = tools.cli("wrap", *command)
    assert (done.returncode, done.stderr) == (0, "")
    ((_, module),) = binaries.modules((tmp_path / "main.o").read_bytes())
    assert Host(queue, module).results("step", 4) == modules.FIRST_STEP


def test_the_check_sees_inside_a_compressed_bundle(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "main.hip").write_text(SOURCE)
    tools.run("clang-19", *DEVICE, "--offload-compress", "-c", "main.hip", "-o", "plain.o")
    done = tools.cli("wrap", "ld", "-r", "plain.o", "-o", "out.o")
    assert "held device code that was not lowered" in done.stderr
    assert not (tmp_path / "out.o").exists()


def test_spirv_that_clang_writes_by_itself(tmp_path):
    (tmp_path / "a.cl").write_text("global int n = 1; kernel void k(global int *o) { *o = n++; }")
    command = ("clang-22", "--target=spirv64", "-cl-std=CL2.0", "-c", tmp_path / "a.cl")
    assert tools.cli("wrap", *command, "-o", tmp_path / "a.spv").returncode == 0
    module = (tmp_path / "a.spv").read_bytes()
    assert formats.detect(module) == "spv"
    assert globargs.lower(module).report["kernels"][0]["implicit_args"] == ["n"]
    assert globargs.lower(module, target="rusticl").module == module
