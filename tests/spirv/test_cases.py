"""Every data file in cases/. support.py describes them."""

import ctypes
import re

import pytest

import globargs
from globargs.model import image, manifest
from globargs.spirv.module import SpirvModule
from tests.spirv.support import NAMES, Case, launch, swap_bytes, with_directive
from tests.support import tools

LOWERED = sorted(set(NAMES) - set(with_directive("ERROR")))


def check_global(variables, description):
    name, size, align, *rest = description.split()
    variable = variables[name]
    data = bytes.fromhex("".join(word for word in rest if "=" not in word))
    fields = [re.fullmatch(r"(\d+)=(\w+)([-+]\d+)", word) for word in rest if "=" in word]
    assert (variable.size, variable.align) == (int(size), int(align))
    assert image.read(variable.image, 0, variable.size) == data.ljust(variable.size, b"\0")
    assert variable.image.relocations == tuple((int(f[1]), f[2], int(f[3])) for f in fields)


@pytest.mark.parametrize("name", LOWERED)
def test_lowering(name):
    case = Case(name)
    data = case.assemble()
    result = globargs.lower(data, convert_all=True)

    if case.says("INVALID INPUT") or case.says("NEVER VALID"):
        with pytest.raises(tools.ToolError):
            tools.spirv_val(data)
    else:
        tools.spirv_val(data)
    if not case.says("NEVER VALID"):
        tools.spirv_val(result.module)
        tools.spirv_val(
            globargs.lower(result.module, convert_all=True, pack=True, snap=True).module
        )

    for warning, expected in zip(result.warnings, case.says("KEPT"), strict=True):
        assert expected in warning
    for expected in case.says("ARGUMENTS"):
        (kernel,) = result.report["kernels"]
        assert kernel["implicit_args"] == expected.split()
    written = manifest.decode(SpirvModule(result.module).scan(trace_addresses=False).tables)
    for description in case.says("GLOBAL"):
        check_global(written.globals, description)
    if case.says("CHECK"):
        tools.run("filecheck", case.path, stdin=tools.spirv_dis(result.module).encode())

    assert globargs.lower(result.module, convert_all=True).module == result.module
    assert globargs.lower(swap_bytes(data), convert_all=True).module == swap_bytes(result.module)


@pytest.mark.parametrize("name", with_directive("ERROR"))
def test_refusal(name):
    case = Case(name)
    with pytest.raises(globargs.Error, match=case.says("ERROR")[0]):
        globargs.lower(case.assemble(), convert_all=True)


@pytest.mark.parametrize("name", with_directive("RUN"))
def test_values(name, driver, queue, capfd):
    from globargs.runtime import Program

    case = Case(name)
    plain = globargs.lower(case.assemble(), convert_all=True).module
    packed_later = globargs.lower(plain, convert_all=True, pack=True).module
    # PoCL is slow to build, and the second module has been through all that the first has.
    for data in (packed_later,) if driver == "pocl" else (plain, packed_later):
        kernel = Program(queue.context, data, lower=False).build().kernel("k")
        for expected in case.expected_launches():
            assert launch(queue, kernel, len(expected)) == expected
        queue.finish()
        ctypes.CDLL(None).fflush(None)
        assert capfd.readouterr().out.splitlines() == case.says("PRINTS")
