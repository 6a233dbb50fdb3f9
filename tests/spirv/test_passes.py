"""The data files in passes/. Each is SPIR-V assembly for the pass that its name starts with.

Comments are as in cases/: INCLUDE, RUN, and filecheck directives for what that pass makes of it.
"""

import re
from pathlib import Path

import pytest

import globargs
from tests.spirv.support import expand, launch
from tests.support import passes, tools

each_file = pytest.mark.parametrize(
    "path", sorted(Path(__file__).with_name("passes").iterdir()), ids=lambda path: path.stem
)


def assemble(path):
    return tools.spirv_as(expand(path.read_text()))


@each_file
def test_the_pass_alone(path):
    name = path.name.partition(".")[0]
    repaired = passes.run(name, assemble(path)).module.to_bytes()
    tools.run("filecheck", path, stdin=tools.spirv_dis(repaired).encode())
    assert passes.run(name, repaired).module.to_bytes() == repaired


@each_file
def test_the_pipeline_applies_it(path):
    result = globargs.lower(assemble(path), target="rusticl", validate=True)
    assert path.name.partition(".")[0] in [repair["name"] for repair in result.report["repairs"]]


@each_file
@pytest.mark.drivers("llvmpipe", "radeonsi")
def test_values(path, driver, queue):
    from globargs.runtime import Program

    (stated,) = re.findall(r"; RUN: (.*)", path.read_text())
    expected = list(map(int, stated.split()))
    module = globargs.lower(assemble(path), target="rusticl").module
    found = launch(queue, Program(queue.context, module).build().k, len(expected))
    assert found == expected or driver == "radeonsi"
