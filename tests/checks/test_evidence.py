"""The table of what is tested, and what `inspect` says about the rest."""

import json

import pytest

import globargs
from globargs import cli
from globargs.checks import repairs
from globargs.spirv.analysis.tested import TESTED
from tests.checks import make_evidence
from tests.spirv.make_grammar import load
from tests.spirv.support import expand
from tests.support import tools

NAMES = {name for rows in TESTED.values() for row in rows.values() for name in row.split(", ")}
WITH_AN_IMAGE = """
; INCLUDE: heading
OpCapability ImageBasic
OpMemoryModel Physical64 OpenCL
OpEntryPoint Kernel %k "k"
; INCLUDE: types
%image = OpTypeImage %void 2D 0 0 0 0 Unknown ReadOnly
%taking_image = OpTypeFunction %void %image
%unused = OpFunction %void None %taking_image
%other = OpFunctionParameter %image
%start = OpLabel
%order = OpImageQueryOrder %int %other
OpReturn
OpFunctionEnd
%k = OpFunction %void None %taking_image
%picture = OpFunctionParameter %image
%entry = OpLabel
%format = OpImageQueryFormat %int %picture
OpReturn
OpFunctionEnd
"""


def test_the_table_and_the_docs_hold_just_what_ci_runs():
    made = make_evidence.table()
    assert made == TESTED, "run tests/checks/make_evidence.py"
    assert make_evidence.page(made) == make_evidence.PAGE.read_text()


def test_every_function_of_opencl_is_tested():
    grammar = load("extinst.opencl.std.100")
    assert {each["opname"] for each in grammar["instructions"]} <= NAMES


def test_every_core_instruction_of_kernels_is_tested_or_left_out_on_purpose():
    core = load("spirv.core")
    (kind,) = (each for each in core["operand_kinds"] if each["kind"] == "Capability")
    implied = {each["enumerant"]: each.get("capabilities", ()) for each in kind["enumerants"]}

    def is_for_graphics(capability):
        return capability in ("Shader", "Matrix") or any(map(is_for_graphics, implied[capability]))

    missing = {
        each["opname"].removeprefix("Op")
        for each in core["instructions"]
        if each["opcode"] < 4000
        and each["class"] not in ("Image", "Pipe", "Device-Side_Enqueue")
        and not all(map(is_for_graphics, each.get("capabilities", ["Kernel"])))
        and each["opname"] not in NAMES
    }
    assert missing == {
        "ExtInst",  # By the names of its functions.
        *("TypeImage", "TypeSampler", "TypeSampledImage", "ConstantSampler", "ImageTexelPointer"),
        *("TypePipe", "TypeReserveId", "TypePipeStorage", "TypeQueue", "TypeDeviceEvent"),
        *("TypeNamedBarrier", "NamedBarrierInitialize", "MemoryNamedBarrier"),
        *("MemberDecorate", "GroupMemberDecorate"),
        *("SizeOf", "GroupNonUniformQuadBroadcast", "GroupNonUniformQuadSwap"),
    }


def test_inspect_names_what_is_not_tested_and_refuses_nothing(tmp_path, capfd):
    path = tmp_path / "image.spv"
    path.write_bytes(tools.spirv_as(expand(WITH_AN_IMAGE)))
    command = ["inspect", "--target", "rusticl", str(path)]
    assert cli.main(command) == 0
    assert capfd.readouterr().out.splitlines()[-3:] == [
        "Not tested: OpTypeImage",
        "Not tested: OpImageQueryFormat on i32, in 'k'",
        "globargs cannot tell whether it will run on rusticl.",
    ]
    assert cli.main([*command, "--json"]) == 0
    assert json.loads(capfd.readouterr().out)["untested"][1]["function"] == "k"
    assert cli.main(["lower", *command[1:]]) == 0


@pytest.mark.parametrize("name", repairs.names())
def test_a_repair_emits_only_what_is_tested(name):
    assert globargs.lower(repairs.job(name)[0].module, target="rusticl").report["untested"] == []


@pytest.mark.parametrize(("name", "has_floats"), [("float_division", True), ("phi_edges", False)])
def test_inspect_says_that_floats_are_flushed(name, has_floats, tmp_path, capfd):
    path = tmp_path / "module.spv"
    path.write_bytes(repairs.job(name)[0].module)
    assert cli.main(["inspect", "--target", "rusticl", str(path)]) == 0
    assert ("flushes subnormal floats" in capfd.readouterr().out) == has_floats
