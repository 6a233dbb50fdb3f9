"""What the scanner reports about addresses and constants."""

import ctypes

import pytest

from globargs.model import image
from globargs.spirv.module import SpirvModule
from tests.spirv.support import Case, module
from tests.support import tools

DECLARATIONS = """
%g = OpVariable %global_int CrossWorkgroup %10i
%global_pointer = OpTypePointer CrossWorkgroup %global_int
%private_pointer = OpTypePointer Function %global_int
%global_long = OpTypePointer CrossWorkgroup %long
%box = OpTypeStruct %global_int
%private_box = OpTypePointer Function %box
%null = OpConstantNull %global_int
%number = OpSpecConstantOp %long ConvertPtrToU %other
"""
LOCALS = """
%local = OpVariable %private_pointer Function
%boxed = OpVariable %private_box Function
%slot = OpBitcast %global_pointer %out
%wide = OpBitcast %global_long %out
"""


def scan(data):
    return SpirvModule(data).scan(trace_addresses=True)


@pytest.mark.parametrize(
    ("body", "taken", "outlives_launch"),
    [
        ("OpCopyMemory %out %g", False, False),
        ("%a = OpAtomicIAdd %int %g %1i %0i %1i", False, False),
        ("OpStore %slot %null", False, False),
        ("OpStore %slot %out", False, True),
        ("OpStore %slot %g", True, True),
        ("OpStore %local %g", True, False),
        ("%a = OpPtrAccessChain %global_int %g %1i\nOpStore %slot %a", True, True),
        ("%a = OpCompositeConstruct %box %g\nOpStore %boxed %a", True, True),
        ("%a = OpConvertPtrToU %long %g\nOpStore %wide %a", True, True),
        ("%a = OpBitcast %long %g\nOpStore %wide %a", True, True),
        ("%a = OpConvertPtrToU %long %g\n%b = OpULessThan %bool %a %a", False, False),
        ("%a = OpConvertPtrToU %long %out\n%b = OpConvertUToPtr %generic_int %a", False, False),
    ],
)
def test_where_addresses_go(body, taken, outlives_launch):
    declarations = DECLARATIONS.replace("%number =", "; ")
    facts = scan(module(declarations, LOCALS + body, notes='OpName %g "g"'))
    assert facts.globals["g"].address_taken_in == ("k" if taken else None)
    assert (facts.stores_pointers, facts.stores_constant_pointers) == (outlives_launch, False)


def test_a_constant_that_makes_an_address_a_number_takes_it():
    declarations = DECLARATIONS.replace("%other", "%g")
    facts = scan(module(declarations, LOCALS + "OpStore %wide %number", notes='OpName %g "g"'))
    assert facts.globals["g"].address_taken_in == "k"
    assert facts.stores_pointers


def test_a_stored_constant_pointer_is_reported():
    declarations = """
    %constant_int = OpTypePointer UniformConstant %int
    %field = OpTypePointer CrossWorkgroup %constant_int
    %c = OpVariable %constant_int UniformConstant %10i
    """
    facts = scan(module(declarations, "%slot = OpBitcast %field %out\nOpStore %slot %c"))
    assert facts.stores_pointers and facts.stores_constant_pointers


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("SDiv %minus7 %2i", -3),
        ("UDiv %minus7 %2i", 0x7FFFFFFC),
        ("SRem %minus7 %2i", -1),
        ("SMod %minus7 %2i", 1),
        ("UMod %minus7 %4i", 1),
        ("ShiftRightArithmetic %minus7 %1i", -4),
        ("ShiftRightLogical %minus7 %30i", 3),
        ("ShiftLeftLogical %minus7 %30i", 0x40000000),
        ("IMul %minus7 %minus7", 49),
        ("SNegate %minus7", 7),
        ("Not %minus7", 6),
        ("BitwiseXor %3i %10i", 9),
        ("SConvert %byte", -56),
        ("UConvert %byte", 200),
        ("Select %signed_less %1i %2i", 1),
        ("Select %unsigned_less %1i %2i", 2),
        ("CompositeExtract %tens 2", 30),
        ("Bitcast %bytes", -926365496),
        ("SDiv %1i %0i", None),
        ("ShiftLeftLogical %1i %40i", None),
    ],
)
def test_constant_expressions(expression, expected):
    declarations = f"""
    %minus7 = OpConstant %int 0xfffffff9
    %byte = OpConstant %char 200
    %char4 = OpTypeVector %char 4
    %bytes = OpConstantComposite %char4 %byte %byte %byte %byte
    %signed_less = OpSpecConstantOp %bool SLessThan %minus7 %0i
    %unsigned_less = OpSpecConstantOp %bool ULessThan %minus7 %0i
    %value = OpSpecConstantOp %int {expression}
    %g = OpVariable %global_int CrossWorkgroup %value
    """
    (variable,) = scan(module(declarations)).globals.values()
    if expected is None:
        assert "undefined result" in variable.obstacle.cause
    else:
        assert variable.obstacle is None
        assert image.read(variable.image, 0, 4) == bytes(ctypes.c_int32(expected))


def test_function_pointers_are_reported():
    text = Case("function_pointers").text
    direct, indirect = "OpFunctionCall %void %callback", "OpFunctionPointerCallINTEL %void %address"
    facts = scan(tools.spirv_as(text.replace(direct, indirect)))
    assert [name for name, variable in facts.globals.items() if variable.holds_function] == [
        "table"
    ]


@pytest.mark.parametrize(
    ("decorations", "read_only", "host_visible", "mergeable"),
    [
        ((), False, False, False),
        (("Constant",), True, False, False),
        (('LinkageAttributes "g" Export',), False, True, False),
        (('LinkageAttributes "g" LinkOnceODR',), False, True, True),
        # A `__constant__` from clang 20 on, which the host may write.
        (('LinkageAttributes "g" Export', "Constant"), False, True, True),
    ],
)
def test_what_decorations_say(decorations, read_only, host_visible, mergeable):
    notes = "\n".join(f"OpDecorate %g {decoration}" for decoration in decorations)
    data = module("%g = OpVariable %global_int CrossWorkgroup %10i", notes=notes)
    (g,) = scan(data).globals.values()
    assert (g.read_only, g.host_visible, g.mergeable) == (read_only, host_visible, mergeable)
    assert g.declared_constant == ("Constant" in decorations)
