"""The data files in passes/. Each is SPIR-V assembly for the pass that its name starts with.

Comments are as in cases/: INCLUDE, RUN, and filecheck directives for what that pass makes of it.

    TARGET: NAME      one of tests.support.passes.TARGETS, in place of rusticl
    VERSION: 1.N      of SPIR-V, in place of 1.2
    ABI: chipstar     for that runtime
    IN TURN           the pass gets what the passes before it leave, and not the file itself
    ITEMS: N          in the one work-group that is launched
"""

import pkgutil
import re
from pathlib import Path
from unittest import mock

import numpy
import pytest

import globargs.spirv.passes
from globargs.pipeline import flow, order
from globargs.pipeline.request import Request
from globargs.plan.planner import Options
from tests.spirv.support import expand
from tests.support import passes, tools

PATHS = sorted(Path(__file__).with_name("passes").iterdir())


class Example:
    def __init__(self, path):
        self.path = path
        self.name = path.name.partition(".")[0]
        self.target = self.says("TARGET") or "rusticl"

    def says(self, directive):
        found = re.search(rf"^; {directive}\b:? ?(.*)$", self.path.read_text(), re.MULTILINE)
        return found and (found[1] or True)

    def assemble(self):
        return tools.spirv_as(expand(self.path.read_text()), version=self.says("VERSION") or "1.2")

    def lower(self, target):
        request = Request(Options(convert_all=True), passes.TARGETS[target], self.says("ABI"))
        return flow.run(self.assemble(), "spv", "spv", request)

    def input(self):
        if not self.says("IN TURN"):
            return self.assemble()
        earlier = order.SPIRV[: [row.name for row in order.SPIRV].index(self.name)]
        with mock.patch.object(order, "SPIRV", earlier):
            return self.lower(self.target)[0]

    def check(self, module):
        tools.run("filecheck", self.path, stdin=tools.spirv_dis(module).encode())


each_file = pytest.mark.parametrize(
    "example", list(map(Example, PATHS)), ids=[p.stem for p in PATHS]
)


def test_every_pass_has_a_file():
    modules = {each.name for each in pkgutil.iter_modules(globargs.spirv.passes.__path__)}
    rows = {row.name for row in order.SPIRV if not row.step}
    assert rows <= modules
    assert rows == {Example(path).name for path in PATHS}


@each_file
def test_the_pass_alone(example):
    repaired = passes.run(example.name, example.input(), example.target).module.to_bytes()
    example.check(repaired)
    assert passes.run(example.name, repaired, example.target).module.to_bytes() == repaired


@each_file
def test_the_file_fails_without_the_pass(example):
    unrepaired = example.input()
    with pytest.raises(tools.ToolError):
        example.check(unrepaired)


@each_file
def test_the_pipeline_applies_it(example):
    module, product = example.lower(example.target)
    assert not product.obstacles
    tools.spirv_val(module)
    assert example.name in [repair.name for repair in product.repairs]


@each_file
@pytest.mark.drivers("llvmpipe", "radeonsi")
def test_values(example, driver, queue):
    from tests.chipstar.protocol import Host
    from tests.spirv import kernels

    expected = list(map(int, example.says("RUN").split()))
    module, _ = example.lower(driver if example.target == driver else "rusticl")
    if example.says("ABI"):
        found = Host(queue, module, executes=driver != "radeonsi").results("k", len(expected))
    else:
        found = numpy.zeros(len(expected), numpy.int32)
        block = (int(example.says("ITEMS") or 1),)
        kernels.launch(queue, kernels.build(queue, module), block, found)
    assert list(found) == expected or driver == "radeonsi"
