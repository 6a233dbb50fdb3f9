"""Whole HIP programs. chipStar is not among CI's tools, so these run only where $HIPCC is set."""

import re
import signal
import subprocess
from pathlib import Path

import pytest

from tests.support import hipcc, tools

FOLDER = Path(__file__).with_name("hipcc")
PROGRAMS = sorted(path.stem for path in FOLDER.glob("*.hip") if "main()" in path.read_text())
# Without `wrap`, chipStar cannot compile these, or its passes lose what they need.
NEED_WRAP = {"constructors", "functions", "large", "symbols", "templates"}
NEED_WRAP |= {"managed_extern", "managed_variables"}
NEED_WRAP |= {"heap"}
NEED_RUN = {"warps"}

pytestmark = pytest.mark.skipif(not hipcc.HIPCC, reason="HIPCC does not name an installed hipcc")


def output(name, folder, *, wrapped, under_run):
    source = FOLDER / f"{name}.hip"
    flags = " ".join(re.findall(r"// flags: (.*)", source.read_text())).split()
    compiler = [*[*hipcc.GLOBARGS, "wrap"] * wrapped, hipcc.HIPCC, "-O2"]
    tools.run("env", "-C", FOLDER, *compiler, source.name, *flags, "-o", folder / name)
    return tools.run(*hipcc.command(folder / name, under_run=under_run)).strip()


@pytest.mark.parametrize("name", PROGRAMS)
def test_wrapped(name, driver, tmp_path):
    under_run = name in NEED_RUN and driver == "llvmpipe"
    assert output(name, tmp_path, wrapped=True, under_run=under_run) == b"PASSED"


@pytest.mark.drivers("llvmpipe")
@pytest.mark.parametrize("name", [name for name in PROGRAMS if name not in NEED_WRAP])
def test_under_run(name, tmp_path):
    assert output(name, tmp_path, wrapped=False, under_run=True) == b"PASSED"


@pytest.mark.drivers("llvmpipe")
@pytest.mark.parametrize("wrapped", [True, False])
def test_a_stack_overflow_ends_the_program(tmp_path, wrapped):
    output("recursion", tmp_path, wrapped=wrapped, under_run=not wrapped)
    command = hipcc.command(tmp_path / "recursion", under_run=not wrapped)
    done = subprocess.run([*command, "9999"], capture_output=True)
    assert done.returncode == -signal.SIGABRT
    assert b"'paths(int, int)' overflowed the stack" in done.stdout
