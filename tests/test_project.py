"""The package as a whole: how it installs."""

import os
import shutil
import sys
import sysconfig
from pathlib import Path

import pytest

from tests.chipstar import modules
from tests.chipstar.protocol import Host
from tests.support import tools
from tests.support.drivers import CHECKOUT
from tests.wrap.test_launcher import CLANG, device_code

PACKAGE = CHECKOUT / "globargs"
# ci/setup takes them from conda-forge, whose builds lack the newer system calls.
OLDEST_PYTHON, NEWEST_PYTHON = "3.10", "3.15"
IMPORT_EVERY_MODULE = """
import importlib, pathlib, globargs
home = pathlib.Path(globargs.__file__).parents[1]
for path in home.glob("globargs/**/*.py"):
    if path.stem != "__main__":
        name = ".".join(path.relative_to(home).with_suffix("").parts).removesuffix(".__init__")
        print(importlib.import_module(name).__file__)
"""


def copy_project(copy):
    shutil.copytree(PACKAGE, copy / "globargs", ignore=shutil.ignore_patterns("__pycache__"))
    for name in "pyproject.toml", "README.md", "LICENSE":
        shutil.copy(CHECKOUT / name, copy)
    return copy


@pytest.fixture
def elsewhere(tmp_path, monkeypatch):
    """A folder of examples, from which the checkout is out of sight."""
    for name in "histogram.bc", "histogram.spv", "histogram.py", "tickets.py":
        shutil.copy(CHECKOUT / "examples" / name, tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("PYTHONPATH", raising=False)


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    copy = copy_project(tmp_path_factory.mktemp("wheel"))
    tools.run(sys.executable, "-m", "build", "--wheel", copy)
    (built,) = copy.glob("dist/*.whl")
    return built


def test_the_oldest_python_is_the_one_we_promise():
    assert f'requires-python = ">={OLDEST_PYTHON}"' in (CHECKOUT / "pyproject.toml").read_text()


@pytest.mark.drivers("llvmpipe")
@pytest.mark.parametrize("version", [OLDEST_PYTHON, NEWEST_PYTHON])
def test_the_wheel_works_on_python(elsewhere, tmp_path, monkeypatch, queue, wheel, version):
    base = Path(os.environ["GLOBARGS_CI_HOME"], f"python-{version}/bin/python")
    python, command = tmp_path / "venv/bin/python", tmp_path / "venv/bin/globargs"
    tools.run(base, "-m", "venv", "--without-pip", "venv")
    tools.run(base, "-m", "pip", "--python", python, "install", "--no-compile", wheel)

    imported = tools.run(python, "-c", IMPORT_EVERY_MODULE).splitlines()
    assert len(imported) == len([p for p in PACKAGE.rglob("*.py") if p.stem != "__main__"])
    assert all(path.startswith(bytes(tmp_path / "venv")) for path in imported)

    tools.run(command, "lower", "--strict", "histogram.bc")
    assert b"__globargs_manifest_0" in Path("histogram.lowered.bc").read_bytes()
    tools.run(command, "lower", "--target", "rusticl", "histogram.spv", "-o", "repaired.spv")

    tools.run(command, "wrap", *CLANG, "-c", modules.HERE / "form1.hip", "-o", "wrapped.o")
    assert Host(queue, device_code(tmp_path / "wrapped.o")).results("step", 4) == modules.FIRST_STEP

    # `run` starts this Python again to load rusticl, so it must be the one behind the loader.
    behind_loader = tmp_path / "venv/bin/rusticl-python"
    behind_loader.write_text(f'#!/bin/sh\nexec with-rusticl --argv0 "$0" "{python}" "$@"\n')
    behind_loader.chmod(0o700)
    counts = tools.run(behind_loader, "histogram.py", "repaired.spv")
    assert counts.startswith(b"counts: 10 90 900 9000\n")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    tickets = tools.run(behind_loader, command, "run", behind_loader, "tickets.py")
    assert tickets == b"ticket 101\nticket 102\n"


@pytest.mark.drivers("llvmpipe")
@pytest.mark.not_on_card("it is about packaging, and the wheel runs the same example there")
@pytest.mark.parametrize("source", ["sdist", "git"])
def test_it_works_when_installed_from_source(elsewhere, tmp_path, monkeypatch, source):
    copy, target = copy_project(tmp_path / "copy"), tmp_path / "installed"
    if source == "sdist":
        tools.run(sys.executable, "-m", "build", "--sdist", "--outdir", tmp_path, copy)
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
