"""The validator's verdict on the portions of a module is its verdict on the whole."""

import random

import pytest

import globargs
from globargs.pipeline import validation
from globargs.spirv import portions
from globargs.spirv.binary import op
from globargs.spirv.binary.index import Index
from globargs.spirv.binary.outline import Outline
from tests.spirv import fuzz
from tests.support import tools
from tests.support.passes import is_valid

MODULE = """
OpCapability Addresses
OpCapability Kernel
OpCapability Linkage
OpMemoryModel Physical64 OpenCL
OpEntryPoint Kernel %k "k" %shared
OpEntryPoint Kernel %j "j"
OpExecutionMode %j ContractionOff
OpName %k_top "entry"
OpName %f_top "entry"
OpName %x "x"
OpDecorate %sum NoSignedWrap
OpDecorate %far LinkageAttributes "far" Import
OpDecorate %f LinkageAttributes "f" Export
%void = OpTypeVoid
%int = OpTypeInt 32 0
%one = OpConstant %int 1
%local = OpTypePointer Workgroup %int
%kernel = OpTypeFunction %void
%unary = OpTypeFunction %int %int
%shared = OpVariable %local Workgroup
%far = OpFunction %void None %kernel
OpFunctionEnd
%k = OpFunction %void None %kernel
%k_top = OpLabel
%called = OpFunctionCall %int %f %one
OpReturn
OpFunctionEnd
%f = OpFunction %int None %unary
%x = OpFunctionParameter %int
%f_top = OpLabel
%held = OpLoad %int %shared
%sum = OpIAdd %int %x %held
OpReturnValue %sum
OpFunctionEnd
%j = OpFunction %void None %kernel
%j_top = OpLabel
%nothing = OpFunctionCall %void %far
%copy = OpCopyObject %int %one
OpReturn
OpFunctionEnd
"""
THROUGH_A_CONSTANT = {
    " %shared\nOpEntry": "\nOpEntry",
    "%far = ": "%same = OpSpecConstantOp %local Bitcast %shared\n%far = ",
    "OpLoad %int %shared": "OpLoad %int %same",
}


def assembled(changes=None):
    text = MODULE
    for old, new in (changes or {}).items():
        assert text.count(old) == 1, old
        text = text.replace(old, new)
    return tools.run("spirv-as", "--target-env", "spv1.4", "-", "-o", "-", stdin=text.encode())


@pytest.fixture(autouse=True)
def a_portion_for_each_function(monkeypatch):
    cut = portions.cut
    monkeypatch.setattr(portions, "cut", lambda outline: cut(outline, 1))


def passes_in_portions(module):
    try:
        return validation._is_valid_in_portions("spirv-val", Outline(Index(module)))
    except globargs.Error:
        return False


def test_a_valid_module_passes():
    assert len(portions.cut(Outline(Index(assembled())))) == 3
    assert passes_in_portions(assembled())


def test_so_does_what_a_compiler_writes():
    source = """__device__ int n[4]; __shared__ int s[4];
        __device__ NOINLINE int f(int x) { for (int i = 0; i < x; i++) n[i & 3] += i; return s[x]; }
        KERNEL a(int *out) { s[*out] = 1; *out = f(*out); }
        KERNEL b(int *out) { *out = f(*out + 1); }"""
    lowered = globargs.lower(tools.translate(tools.compile_hip(source)), target="rusticl")
    assert passes_in_portions(lowered.module)


@pytest.mark.parametrize(
    "changes",
    [
        {'%j "j"': '%j "k"'},
        {"%called = ": "%also = OpFunctionCall %void %j\n%called = "},
        {" %shared\nOpEntry": "\nOpEntry"},
        THROUGH_A_CONSTANT,
        {"%copy = OpCopyObject %int %one": "%sum = OpIAdd %int %one %one"},
        {"OpCopyObject %int %one": "OpCopyObject %int %held"},
        {"%int %f %one": "%int %f %one %one"},
        {"%sum NoSignedWrap": "%held NoSignedWrap"},
        {"OpName %x": "OpName %nowhere"},
        {"%j = ": "%late = OpFunction %void None %kernel\nOpFunctionEnd\n%j = "},
        {'OpName %x "x"\n': "", "%shared = ": 'OpName %x "x"\n%shared = '},
        {"OpReturnValue %sum": "OpKill", "OpMemoryModel": "OpCapability Shader\nOpMemoryModel"},
    ],
    ids=[
        *("same kernel name", "called kernel", "unlisted", "unlisted behind a constant"),
        *("defined twice", "another's value", "arguments", "decoration", "dangling name"),
        *("late declaration", "late name", "not for kernels"),
    ],
)
def test_a_fault_between_functions_is_found(changes):
    assert not is_valid(assembled(changes))
    assert not passes_in_portions(assembled(changes))


def test_no_damage_is_missed():
    module, pick = assembled(), random.Random(1)
    passed = [m for _ in range(150) if passes_in_portions(m := fuzz.mutate(module, pick))]
    assert passed
    assert all(map(is_valid, passed))


def test_a_valid_module_whose_portions_are_not_is_accepted():
    grouped = (
        "OpDecorate %marks NoSignedWrap\n%marks = OpDecorationGroup\nOpGroupDecorate %marks %sum"
    )
    changes = {"OpDecorate %sum NoSignedWrap": grouped, "%nothing = OpFunctionCall %void %far": ""}
    lowered = globargs.lower(assembled(changes), target="rusticl")
    assert Index(lowered.module).has(op.GroupDecorate)
    assert not passes_in_portions(lowered.module)
    assert lowered.report["validated"]
