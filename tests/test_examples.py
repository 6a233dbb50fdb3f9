import os
import re
import shutil
import sys

import pytest

from tests.support import drivers, tools

EXAMPLES = drivers.CHECKOUT / "examples"
BITCODE = EXAMPLES / "histogram.bc"
SPIRV = EXAMPLES / "histogram.spv"
# The numbers below 10,000, sorted by each of the script's three sets of edges in turn.
COUNTS = b"counts: 10 90 900 9000\ncounts: 2510 2590 3400 11500\ncounts: 2510 2590 13399 11501\n"


def test_the_bitcode_comes_from_the_source_by_the_stated_command(tmp_path):
    source = (EXAMPLES / "histogram.hip").read_text()
    command = re.search(r"clang-19 .*\\\n//.*", source)[0].replace("\\\n//", "").split()
    shutil.copy(EXAMPLES / "histogram.hip", tmp_path)
    tools.run("env", "-C", tmp_path, *command)

    def code(path):
        # The compilation's id and the compiler's version differ from machine to machine.
        text = tools.llvm_dis(path.read_bytes())
        return re.sub(r"__hip_cuid_\w+|.*clang version.*", "", text)

    assert code(tmp_path / "histogram.bc") == code(BITCODE)


def test_the_spirv_is_the_bitcode_translated():
    def code(module):
        return tools.spirv_dis(module, "--no-header")

    assert code(SPIRV.read_bytes()) == code(tools.translate(BITCODE.read_bytes()))


def test_the_script_takes_the_module_as_it_is(driver):
    assert tools.run(sys.executable, EXAMPLES / "histogram.py", SPIRV) == COUNTS


@pytest.mark.drivers("llvmpipe", "radeonsi")
def test_rusticl_cannot_build_it_as_it_is(context):
    import pyopencl

    program = pyopencl.Program(context, SPIRV.read_bytes())
    with pytest.raises(pyopencl.RuntimeError, match="spirv_to_nir failed"):
        program.build()


def test_once_lowered_it_counts_over_several_launches(driver, tmp_path):
    lowered = tmp_path / "histogram.spv"
    done = tools.cli("lower", BITCODE, "--strict", "-o", lowered)
    assert done.returncode == 0, done.stderr
    assert tools.run(sys.executable, EXAMPLES / "histogram.py", lowered) == COUNTS


def test_it_can_be_lowered_with_only_pips_packages(driver, tmp_path):
    bitcode = shutil.copy(BITCODE, tmp_path)
    # Mesa's shim makes a file that is larger than globargs lets a tool write.
    bare = {**os.environ, "PATH": str(tmp_path), "RUSTICL_ENABLE": ""}
    done = tools.cli("lower", bitcode, env=bare)
    assert done.returncode == 0, done.stderr
    lowered = tmp_path / "histogram.spv"
    lowered.write_bytes(tools.translate((tmp_path / "histogram.lowered.bc").read_bytes(), llvm=22))
    assert tools.run(sys.executable, EXAMPLES / "histogram.py", lowered) == COUNTS
