"""The package as a whole: how it installs."""

import os
import shutil
import sys
import sysconfig
from pathlib import Path

import pytest

from tests.support import tools
from tests.support.drivers import CHECKOUT

PACKAGE = CHECKOUT / "globargs"


@pytest.mark.drivers("llvmpipe")
@pytest.mark.parametrize("source", ["wheel", "sdist", "git"])
def test_it_works_when_installed_elsewhere(tmp_path, monkeypatch, source):
    copy, target = tmp_path / "copy", tmp_path / "installed"
    shutil.copytree(PACKAGE, copy / "globargs", ignore=shutil.ignore_patterns("__pycache__"))
    for name in "pyproject.toml", "README.md", "LICENSE":
        shutil.copy(CHECKOUT / name, copy)
    for name in "histogram.bc", "histogram.spv", "tickets.py":
        shutil.copy(CHECKOUT / "examples" / name, tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("PYTHONPATH", raising=False)
    if source != "git":
        tools.run(sys.executable, "-m", "build", f"--{source}", "--outdir", tmp_path, copy)
        (wanted,) = tmp_path.glob("globargs-*")
    else:
        git = ("git", "-C", copy, "-c", "user.name=test", "-c", "user.email=test@example.invalid")
        for step in ["init"], ["add", "."], ["commit", "-m", "All"]:
            tools.run(*git, *step)
        wanted = f"git+{copy.as_uri()}"
    tools.run(sys.executable, "-m", "pip", "install", "--no-deps", "--target", target, wanted)
    shutil.rmtree(copy)

    # With -S, the dependencies are found but the checkout, which is installed editable, is not.
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join([str(target), sysconfig.get_path("purelib")]))
    command = (sys.executable, "-S", target / "bin/globargs")
    tickets = tools.run(*command, "run", sys.executable, "tickets.py")
    assert tickets == b"ticket 101\nticket 102\n"
    monkeypatch.setenv("PATH", str(tmp_path))
    tools.run(*command, "lower", "--strict", "histogram.bc")
    assert b"__globargs_manifest_0" in Path("histogram.lowered.bc").read_bytes()
    assert b"It will run" in tools.run(*command, "inspect", "--target", "rusticl", "histogram.spv")
    assert list(target.glob("globargs-*/licenses/LICENSE"))
