"""What a release's `wrap` finished still links under `wrap`, and runs."""

import re

import pytest

import globargs
from tests.chipstar.protocol import Host
from tests.support import tools
from tests.support.drivers import CHECKOUT
from tests.wrap.test_launcher import CLANG, device_code

FIXTURES = CHECKOUT / "tests/fixtures"
COMMAND = [*CLANG, "-c", FIXTURES / "wrapped.hip"]
each_release = pytest.mark.parametrize("version", ["0.1.0", "0.2.0"])


def link(source, folder):
    done = tools.cli("wrap", "ld", "-r", source, "-o", folder / "out.o")
    assert done.returncode == 0, done.stderr
    return done.stderr


@each_release
@pytest.mark.drivers("llvmpipe")
def test_its_object_links_and_runs(version, tmp_path, queue):
    said = link(FIXTURES / f"wrapped_{version}.o", tmp_path)
    module = device_code(tmp_path / "out.o")
    assert Host(queue, module).results("step", 2) == [42, 3]

    assert re.search(r"lacks this version's repairs \(.*exact_remainders", said)
    repaired = globargs.lower(module, target="rusticl").module
    assert Host(queue, repaired).results("rest", 1) == [10**10 % 3]


def test_this_versions_object_lacks_nothing(tmp_path):
    assert tools.cli("wrap", *COMMAND, "-o", tmp_path / "new.o").returncode == 0
    assert link(tmp_path / "new.o", tmp_path) == ""
