"""Deep, wide and hostile modules."""

import resource
import struct

import pytest

import globargs
from globargs.model import image
from globargs.spirv.binary import index as reader
from globargs.spirv.module import SpirvModule
from tests.spirv.support import Case, module
from tests.support import tools

DEPTH = 5000
GLOBAL = "%g = OpVariable %global_int CrossWorkgroup %10i\n"


def only_global(data):
    (variable,) = SpirvModule(data).scan(trace_addresses=True).globals.values()
    return variable


def lower_in_little_memory(data):
    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (1 << 29, 1 << 29))

    return tools.cli("lower", "--all", "--strict", "-", "-o", "-", stdin=data, preexec_fn=cap)


def test_a_deep_call_chain():
    functions = "".join(
        f"%f{n} = OpFunction %void None %kernel\n%p{n} = OpFunctionParameter %global_int\n"
        f"%l{n} = OpLabel\n"
        + (f"%c{n} = OpFunctionCall %void %f{n - 1} %p{n}" if n else "OpCopyMemory %p0 %g")
        + "\nOpReturn\nOpFunctionEnd\n"
        for n in range(DEPTH)
    )
    data = module(GLOBAL, f"%call = OpFunctionCall %void %f{DEPTH - 1} %out", functions)
    facts = SpirvModule(globargs.lower(data).module).scan(trace_addresses=False)
    assert {function.parameter_count for function in facts.functions.values()} == {2}


def test_deeply_nested_types_and_values():
    nest = "%t0 = OpTypeStruct %int\n%v0 = OpConstantComposite %t0 %10i\n" + "".join(
        f"%t{n + 1} = OpTypeStruct %t{n}\n%v{n + 1} = OpConstantComposite %t{n + 1} %v{n}\n"
        for n in range(DEPTH)
    )
    nest += f"%p = OpTypePointer CrossWorkgroup %t{DEPTH}\n"
    data = module(f"{nest}%g = OpVariable %p CrossWorkgroup %v{DEPTH}")
    assert only_global(data).image.runs == ((0, b"\n"),)
    text = tools.spirv_dis(globargs.lower(data).module, "--raw-id")
    assert text.count("OpConstantComposite") < 5


def test_a_long_chain_of_offsets_in_data_and_in_code():
    chain = "%e0 = OpSpecConstantOp %generic_int PtrCastToGeneric %g\n" + "".join(
        f"%e{n + 1} = OpSpecConstantOp %generic_int PtrAccessChain %e{n} %1i\n"
        for n in range(DEPTH)
    )
    holder = "%pp = OpTypePointer CrossWorkgroup %generic_int\n"
    holder += f"%p = OpVariable %pp CrossWorkgroup %e{DEPTH}"
    data = module(GLOBAL + chain + holder, f"OpCopyMemory %out %e{DEPTH}", notes='OpName %p "p"')
    held = SpirvModule(data).scan(trace_addresses=True).globals["p"].image.relocations
    assert held == ((0, "__unnamed_0", 4 * DEPTH),)
    tools.spirv_val(globargs.lower(data, convert_all=True).module)


def test_a_function_with_thousands_of_accesses():
    body = "".join(
        f"%a{n} = OpPtrCastToGeneric %generic_int %g\n"
        f"%b{n} = OpPtrAccessChain %generic_int %a{n} %0i\n"
        f"OpStore %b{n} %1i\n"
        for n in range(DEPTH)
    )
    lowered = globargs.lower(module(GLOBAL, body)).module
    tools.spirv_val(lowered)
    assert tools.spirv_dis(lowered).count("OpStore") == DEPTH


def test_much_data_is_exact_and_its_numbers_are_deleted():
    count = 20000
    numbers = "".join(f"%n{n} = OpConstant %int {n + 1000}\n" for n in range(count))
    row = " ".join(f"%n{n}" for n in range(count))
    declarations = f"""{numbers}
    %count = OpConstant %int {count}
    %row = OpTypeArray %int %count
    %rows = OpTypeArray %row %2i
    %line = OpConstantComposite %row {row}
    %lines = OpConstantComposite %rows %line %line
    %p = OpTypePointer CrossWorkgroup %rows
    %g = OpVariable %p CrossWorkgroup %lines
    """
    data = module(declarations, "OpStore %out %n7")
    expected = struct.pack(f"<{count}I", *range(1000, 1000 + count)) * 2
    assert image.read(only_global(data).image, 0, len(expected)) == expected
    lowered = globargs.lower(data).module
    tools.spirv_val(lowered)
    assert tools.spirv_dis(lowered).count("OpConstant %uint") < 20


@pytest.mark.parametrize("leaf", ["%int %10i", "%global_int %g"])
def test_an_exponential_initialiser_is_refused_in_little_memory(leaf):
    element, value = leaf.split()
    declarations = f"{GLOBAL}%t0 = OpTypeStruct {element}\n%v0 = OpConstantComposite %t0 {value}\n"
    for n in range(18):
        declarations += f"%t{n + 1} = OpTypeArray %t{n} %4i\n"
        declarations += f"%v{n + 1} = OpConstantComposite %t{n + 1}{f' %v{n}' * 4}\n"
    declarations += (
        "%p = OpTypePointer CrossWorkgroup %t18\n%bomb = OpVariable %p CrossWorkgroup %v18"
    )
    done = lower_in_little_memory(module(declarations))
    assert done.returncode == 1
    assert "initial values take more than 256 MiB" in done.stderr


def word(data, position, value):
    return data[: 4 * position] + struct.pack("<I", value) + data[4 * position + 4 :]


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: data[:8], "cut short"),
        (lambda data: data[:-2], "cut short"),
        (lambda data: data[:-4], "a function has no end"),
        (lambda data: data[:20], "exactly one OpMemoryModel"),
        (lambda data: word(data, 1, 0x20000), r"is SPIR-V 2\.0"),
        (lambda data: word(data, 3, 0xFFFFFFFF), "id bound above"),
        (lambda data: word(data, 3, 5), "outside the bound"),
        (lambda data: word(data, 5, 17), "operands are missing from the instruction at byte 20"),
        (lambda data: word(data, 5, 0xFFFF0011), "cut short in the instruction at byte 20"),
    ],
)
def test_damage_is_explained(damage, message):
    with pytest.raises(globargs.Error, match=message):
        globargs.lower(damage(Case("wrapper").assemble()))


@pytest.mark.parametrize(
    ("declarations", "body", "message"),
    [
        (
            "%t = OpTypeStruct %t\n%p = OpTypePointer CrossWorkgroup %t\n"
            "%x = OpVariable %p CrossWorkgroup",
            "",
            "a type contains itself",
        ),
        (
            "%e = OpSpecConstantOp %global_int PtrAccessChain %e %1i\n" + GLOBAL,
            "OpCopyMemory %e %g",
            "defined by itself",
        ),
    ],
)
def test_cycles_are_refused(declarations, body, message):
    with pytest.raises(globargs.Error, match=message):
        globargs.lower(module(declarations, body))


def test_the_size_limit(monkeypatch):
    monkeypatch.setattr(reader, "MAX_BYTES", 1 << 20)
    with pytest.raises(globargs.Error, match="larger than 1 MiB"):
        globargs.lower(module("") + bytes(1 << 20))
