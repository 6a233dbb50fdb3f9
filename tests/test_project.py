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


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_it_works_when_installed_elsewhere(tmp_path, monkeypatch, source):
    copy, target = tmp_path / "copy", tmp_path / "installed"
    shutil.copytree(PACKAGE, copy / "globargs", ignore=shutil.ignore_patterns("__pycache__"))
    for name in "pyproject.toml", "README.md":
        shutil.copy(CHECKOUT / name, copy)
    shutil.copy(CHECKOUT / "examples/histogram.bc", tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("PYTHONPATH", raising=False)
    if source == "wheel":
        tools.run(sys.executable, "-m", "build", "--outdir", tmp_path, copy)
        (wanted,) = tmp_path.glob("*.whl")
    else:
        git = ("git", "-C", copy, "-c", "user.name=test", "-c", "user.email=test@example.invalid")
        for step in ["init"], ["add", "."], ["commit", "-m", "All"]:
            tools.run(*git, *step)
        wanted = f"git+{copy.as_uri()}"
    tools.run(sys.executable, "-m", "pip", "install", "--no-deps", "--target", target, wanted)
    shutil.rmtree(copy)

    # With -S, the dependencies are found but the checkout, which is installed editable, is not.
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join([str(target), sysconfig.get_path("purelib")]))
    monkeypatch.setenv("PATH", str(tmp_path))
    tools.run(sys.executable, "-S", target / "bin/globargs", "lower", "--strict", "histogram.bc")
    assert b"__globargs_manifest_0" in Path("histogram.lowered.bc").read_bytes()
    shipped = {path.relative_to(target) for path in target.glob("globargs/**/*.[ch]")}
    assert shipped == {path.relative_to(CHECKOUT) for path in PACKAGE.rglob("*.[ch]")}
