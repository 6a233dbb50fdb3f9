import struct

import pytest

import globargs
from globargs.model import image
from globargs.pipeline import formats
from tests.llvm.support import assemble
from tests.support import tools

NAN = struct.pack("<I", 0x7FA00001)


def scan(bitcode):
    return formats.read(bitcode, "bc").scan(trace_addresses=True)


@pytest.mark.parametrize(
    ("initializer", "align", "expected"),
    [
        ("i8 -1", 1, b"\xff"),
        ("i24 -2", 4, b"\xfe\xff\xff\0"),
        ("half 0xH3C00", 2, b"\0\x3c"),
        ("float 1.5", 4, struct.pack("<f", 1.5)),
        ("float 0x7FF4000020000000", 4, NAN),
        ("float 0x36A0000000000000", 4, b"\1\0\0\0"),
        ("double -0.0", 8, struct.pack("<d", -0.0)),
        ("[2 x float] [float 0x7FF4000020000000, float undef]", 4, NAN + bytes(4)),
        ("<3 x i16> <i16 1, i16 undef, i16 -3>", 8, struct.pack("<3h2x", 1, 0, -3)),
        ("<2 x i32> splat (i32 7)", 8, struct.pack("<2i", 7, 7)),
        ("{ i8, i64, i8 } { i8 1, i64 2, i8 3 }", 16, struct.pack("<b7xqb7x", 1, 2, 3)),
        ("<{ i8, i32 }> <{ i8 1, i32 2 }>", 1, struct.pack("<bi", 1, 2)),
        (
            "[2 x { i1, i16 }] [{ i1, i16 } undef, { i1, i16 } { i1 true, i16 2 }]",
            2,
            b"\0\0\0\0\1\0\2\0",
        ),
        (r'[5 x i8] c"\5Cx41\22"', 1, b'\\x41"'),
        ("[0 x i32] []", 4, b""),
        ("ptr addrspace(4) inttoptr (i64 258 to ptr addrspace(4))", 8, struct.pack("<q", 258)),
        (
            "[2 x ptr] [ptr null, ptr getelementptr (i32, ptr null, i64 -1)]",
            8,
            struct.pack("<2q", 0, -4),
        ),
    ],
)
def test_initial_bytes(initializer, align, expected):
    variable = scan(assemble(f"@g = addrspace(1) global {initializer}", 22)).globals["g"]
    assert variable.obstacle is None
    assert (variable.size, variable.align) == (len(expected), align)
    assert image.read(variable.image, 0, variable.size) == expected


def test_relocations_with_32_bit_pointers():
    variables = scan(
        tools.compile_opencl(
            "int a[4]; struct { char c; global int *p; } s = {1, &a[3]};", target="spir"
        )
    ).globals
    assert (variables["s"].size, variables["s"].image.relocations) == (8, ((4, "a", 12),))


@pytest.mark.parametrize("version", tools.LLVM_VERSIONS)
@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_what_counts_as_address_taken(version, level):
    source = """
    __device__ int indexed[8], counted, passed, stored[8], as_integer, chosen, compared;
    __device__ NOINLINE void bump(int *p) { ++*p; }
    KERNEL k(int **slots, long *out, int i) {
        out[0] = indexed[i] + atomicAdd(&counted, 1) + (slots[0] == &compared);
        bump(&passed);
        slots[1] = &stored[i];
        out[1] = (long)&as_integer;
        slots[2] = i ? &chosen : slots[3];
    }"""
    variables = scan(tools.compile_hip(source, level, llvm=version)).globals
    taken = {name: v.address_taken_in for name, v in variables.items() if v.address_taken_in}
    assert taken == {"stored": "k", "as_integer": "k", "chosen": "k"}


@pytest.mark.parametrize("version", tools.LLVM_VERSIONS)
@pytest.mark.parametrize("level", ["-O0", "-O2"])
@pytest.mark.parametrize(("body", "expected"), [("++*p", False), ("*slot = p", True)])
def test_a_pointer_stored_by_a_helper_needs_stable_addresses(version, level, body, expected):
    source = f"""
    __device__ int g;
    __device__ NOINLINE void use(int *p, int **slot) {{ {body}; }}
    KERNEL k(int **slot) {{ use(&g, slot); }}"""
    assert scan(tools.compile_hip(source, level, llvm=version)).stores_pointers == expected


def test_deep_calls_types_and_constants():
    depth = 1500
    calls = "".join(
        f"define void @f{n}() {{\n call void @f{n + 1}()\n ret void\n}}\n" for n in range(2 * depth)
    )
    address = "getelementptr (i8, ptr addrspace(1) @g, i64 1)"
    number = f"ptrtoint (ptr addrspace(1) {address} to i64)"
    nested = "xor (i64 " * depth + number + f", i64 {number})" * depth
    types = "".join(f"%t{n} = type {{ %t{n + 1} }}\n" for n in range(depth))
    value = "".join(f"%t{n} {{ " for n in range(depth)) + f"%t{depth} {{ i32 7 }}" + " }" * depth
    text = f"""{types}%t{depth} = type {{ i32 }}
    @g = addrspace(1) global {value}
    {calls}
    define void @f{2 * depth}() {{
      store i64 {nested}, ptr addrspace(1) @g
      ret void
    }}
    define spir_kernel void @k() {{
      call void @f0()
      ret void
    }}"""
    bitcode = assemble(text)
    assert scan(bitcode).globals["g"].image.runs == ((0, b"\7"),)
    result = globargs.lower(bitcode, convert_all=True, strict=True)
    assert result.report["kernels"][0]["implicit_args"] == ["g"]
