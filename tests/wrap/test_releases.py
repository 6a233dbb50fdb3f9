"""What a release's `wrap` finished still links under `wrap`, and runs."""

import re

import pytest

import globargs
from globargs._version import VERSION
from tests.chipstar.protocol import Host
from tests.support import tools
from tests.support.drivers import CHECKOUT
from tests.wrap.test_launcher import CLANG, device_code

FIXTURES = CHECKOUT / "tests/fixtures"
COMMAND = [*CLANG, "-c", FIXTURES / "wrapped.hip"]
RELEASED = re.findall(r"(?m)^## (\d[\d.]+)", (CHECKOUT / "CHANGELOG.md").read_text())
KEPT = {path.stem.removeprefix("wrapped_") for path in FIXTURES.glob("wrapped_*.o")}


def link(source, folder):
    done = tools.cli("wrap", "ld", "-r", source, "-o", folder / "out.o")
    assert done.returncode == 0, done.stderr
    return done.stderr


@pytest.mark.parametrize("version", sorted(set(RELEASED) - {VERSION} | KEPT))
@pytest.mark.drivers("llvmpipe")
def test_its_object_links_and_runs(version, tmp_path, queue):
    said = link(FIXTURES / f"wrapped_{version}.o", tmp_path)
    module = device_code(tmp_path / "out.o")
    assert Host(queue, module).results("step", 2) == [42, 3]

    is_named = re.search(r"lacks this version's repairs \(.*exact_remainders", said)
    assert bool(is_named) == (version in ("0.1.0", "0.2.0"))
    repaired = globargs.lower(module, target="rusticl").module
    assert Host(queue, repaired).results("rest", 1) == [10**10 % 3]


def test_this_versions_object_lacks_nothing(tmp_path):
    assert tools.cli("wrap", *COMMAND, "-o", tmp_path / "new.o").returncode == 0
    assert link(tmp_path / "new.o", tmp_path) == ""
