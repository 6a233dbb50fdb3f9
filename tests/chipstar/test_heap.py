"""Recursion and the heap as chipStar's compiler and runtime meet them."""

import pickle
import signal
import sys

import pytest

import globargs
from globargs.model import chipstar
from tests.chipstar import modules
from tests.chipstar.protocol import Host
from tests.chipstar.test_dialect import TARGET
from tests.layer.conftest import HERE, Layer
from tests.support import tools
from tests.wrap.test_launcher import CLANG
from tests.wrap.test_toolchains import link, toolchain  # noqa: F401

REMAINS = {
    "'k' uses malloc, free, new or delete": """
      %heap = load i64, ptr addrspace(1) @__chip_var___chipspv_device_heap, align 8
      store i64 %heap, ptr addrspace(1) %out
      ret void""",
    "'k' was cut short": "unreachable",
}
ABORTS = """
static __device__ volatile int aborted __asm__("__chipspv_abort_called");
extern "C" __attribute__((used)) __device__ void __chipspv_abort(int *flag) { *flag = 1; }
KERNEL flag(long *out) { *out = aborted; }
"""
DEEP = """
__device__ long depth = 5;
NOINLINE __device__ long f(long n) { return n ? f(n - 1) * 3 % 7 + n : 1; }
KERNEL k(long *out) { *out = f(depth); }
"""


def built_without_wrap(body):
    text = f"""{TARGET}
    @__chip_var___chipspv_device_heap = addrspace(1) global i64 0
    define spir_kernel void @k(ptr addrspace(1) %out) {{ {body} }}"""
    text += modules.helpers(text, {"__chipspv_device_heap": 8})
    return tools.translate(tools.llvm_as(text))


@pytest.mark.parametrize("cause", REMAINS)
def test_inspect_names_wrap(cause):
    done = tools.cli(
        "inspect", "--target", "rusticl", "-", stdin=built_without_wrap(REMAINS[cause])
    )
    (obstacle,) = (line for line in done.stdout.decode().splitlines() if "Obstacle" in line)
    assert done.returncode == 1
    assert cause in obstacle
    assert "globargs wrap" in obstacle


def test_a_heap_that_no_kernel_uses_is_no_obstacle():
    assert not globargs.lower(built_without_wrap("ret void"), target="rusticl").report["obstacles"]


@pytest.mark.drivers("llvmpipe")
@pytest.mark.not_on_card("nothing is launched")
def test_run_names_wrap(tmp_path, driver):
    report = Layer(tmp_path, driver).python(*map(built_without_wrap, REMAINS.values()))
    for cause, log in zip(REMAINS, report.values, strict=True):
        assert cause in log
    assert report.errors.count("globargs wrap") == len(REMAINS)


@pytest.mark.drivers("llvmpipe")
def test_an_overflow_sets_the_flag_of_a_failed_assert(toolchain, queue):  # noqa: F811
    module, _ = link(toolchain, tools.compile_hip(ABORTS + DEEP, llvm=22), STAND_IN_TRANSLATOR="")
    host = Host(queue, module)
    assert host.results("k", 1) + host.results("flag", 1) == [9, 0]
    host.write("depth", (5000).to_bytes(8, "little"))
    assert host.results("k", 1) + host.results("flag", 1) == [0, 1]


def test_wrap_keeps_new_from_chipstars_library(tmp_path):
    """clang would link that library in, and then delete the call."""
    (tmp_path / "new.hip").write_text("KERNEL k(int **p) { delete *p; *p = new int; }")
    flags = ("-D__HIP_PLATFORM_SPIRV__", "--offload-device-only", "-emit-llvm", "-S", "-o", "-")
    done = tools.cli("wrap", *CLANG, *flags, tmp_path / "new.hip")
    assert b"@__globargs_spared__Znwm(" in done.stdout, done.stderr


@pytest.mark.drivers("llvmpipe")
def test_run_ends_a_program_that_overflows(tmp_path, driver):
    mark = f"__attribute__((used)) __device__ char {chipstar.NO_INDIRECT_ACCESS};"
    source = mark + DEEP.replace("= 5", "= 5000")
    module = tools.translate(tools.compile_hip(source))
    jobs = pickle.dumps(([{"code": module}], str(tmp_path / "report")))
    done = Layer(tmp_path, driver).run(sys.executable, HERE / "host.py", stdin=jobs)
    assert done.returncode == -signal.SIGABRT, done.stderr
    assert done.stdout.count(b"'f(long)' overflowed the stack") == 1
