import subprocess
import sys

import pytest

from tests.support import drivers, tools

HIP = "KERNEL k(int *out) { atomicAdd(out, (int)get_global_id(0)); }"
OPENCL = "kernel void k(global int *out) { atomic_add(out, (int)get_global_id(0)); }"


@pytest.mark.parametrize("llvm", tools.LLVM_VERSIONS)
def test_each_toolchain_makes_spirv(llvm):
    for bitcode in tools.compile_hip(HIP, llvm=llvm), tools.compile_opencl(OPENCL, llvm=llvm):
        assert "OpAtomicIAdd" in tools.spirv_dis(tools.translate(bitcode, llvm=llvm))


def test_the_validator_can_fail():
    with pytest.raises(tools.ToolError, match="OpMemoryModel"):
        tools.spirv_val(tools.spirv_as("OpCapability Kernel"))


@pytest.mark.drivers(*drivers.NAMES)
def test_a_child_python_gets_the_driver_and_this_checkout(driver, context, tmp_path):
    script = f"""
import globargs
from tests.support import drivers
print(drivers.device({driver!r}).name, globargs.__file__, sep="\\n")
"""
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)
    assert printed.splitlines() == [
        context.devices[0].name,
        str(drivers.CHECKOUT / "globargs" / "__init__.py"),
    ]
    assert b"clang version 19" in tools.run("clang-19", "--version")
