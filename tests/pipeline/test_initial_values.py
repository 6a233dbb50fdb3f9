"""Where a producer's way of writing an initialiser could be misread."""

import pytest

import globargs
from globargs.model import manifest
from globargs.spirv.module import SpirvModule
from tests.spirv.support import module
from tests.support import tools

ARRAY = "global int a[8] = {1};"
KERNEL = "kernel void k(global long *o) { *o = (long)p + a[1]; }"


def addends(data):
    report = globargs.lower(data, convert_all=True, strict=True).report
    return [field["addend"] for entry in report["globals"] for field in entry["relocations"]]


def from_back_end(source):
    """Reassembled, which replaces the word that names the producer."""
    data = tools.llc(tools.compile_opencl(source, llvm=22, target="spirv64"))
    return tools.spirv_as(tools.spirv_dis(data, "--raw-id"), version="1.4")


@pytest.mark.parametrize(
    ("declaration", "addend"),
    [
        ("global int *global p = &a[3];", 12),
        ("generic int *global p = &a[1];", 4),
        ("global int *global p = &a[8];", 32),
        ("global ulong p = (ulong)&a[1];", 4),
        ("global struct { short h; char a, b, c, d; } u = {9}; global char *global p = &u.a;", 2),
        ("global struct { short h; char a, b, c, d; } u = {9}; global char *global p = &u.c;", 4),
    ],
)
def test_the_back_ends_offsets_are_bytes(declaration, addend):
    assert addends(from_back_end(ARRAY + declaration + KERNEL)) == [addend]


@pytest.mark.parametrize(
    ("declaration", "cause"),
    [
        ("global ulong p = (ulong)((global char *)a + 1);", "either bytes or elements"),
        ("global ulong p = (ulong)&a[100];", "outside its variable"),
    ],
)
def test_an_offset_that_cannot_be_trusted_is_refused(declaration, cause):
    with pytest.raises(globargs.Error, match=cause):
        addends(from_back_end(ARRAY + declaration + KERNEL))


def test_offsets_with_untyped_pointers():
    bitcode = tools.compile_opencl(f"{ARRAY} global int *global p = &a[1]; {KERNEL}", llvm=22)
    assert addends(tools.translate(bitcode, "--spirv-ext=+SPV_KHR_untyped_pointers", llvm=22)) == [
        4
    ]


def test_the_generator_word_changes_nothing():
    chain = "%g = OpVariable %global_ints CrossWorkgroup %tens\n%none = OpConstantNull %int\n"
    chain += "%e = OpSpecConstantOp %global_int PtrAccessChain %g %none %1i\n"
    chain += "%pp = OpTypePointer CrossWorkgroup %global_int\n%p = OpVariable %pp CrossWorkgroup %e"
    data = module(chain)
    assert addends(data) == addends(data[:8] + (43 << 16).to_bytes(4, "little") + data[12:]) == [4]


@pytest.mark.parametrize("is_spirv", [False, True])
@pytest.mark.parametrize(
    ("statement", "escapes"),
    [
        ("__builtin_memcpy(o, &p, sizeof p);", True),
        ("*o = *(ulong *)&p;", True),
        ("*o = *p;", False),
    ],
)
def test_an_address_that_is_copied_out_of_a_local_variable_escapes(is_spirv, statement, escapes):
    source = f"global int x; kernel void k(global ulong *o) {{ global int *p = &x; {statement} }}"
    data = tools.compile_opencl(source, "-O0")
    data = tools.translate(data) if is_spirv else data
    lowered = globargs.lower(data, convert_all=True, output_format="spv").module
    tables = SpirvModule(lowered).scan(trace_addresses=False).tables
    assert manifest.decode(tables).stable_addresses == escapes


@pytest.mark.parametrize(("declaration", "version"), [("global", 1), ("local", 2)])
def test_manifest_2_is_written_only_where_it_is_needed(declaration, version):
    bitcode = tools.compile_opencl(f"{ARRAY} {declaration} int *global p; {KERNEL}")
    lowered = globargs.lower(bitcode, target="rusticl").module
    table = SpirvModule(lowered).scan(trace_addresses=False).tables["__globargs_manifest_0"]
    assert table[8] == version


def test_destructors_get_a_warning():
    source = (
        "global int n; __attribute__((destructor)) void end(void) { n = 1; } kernel void k() {}"
    )
    (warning,) = globargs.lower(tools.compile_opencl(source), target="rusticl").warnings
    assert "destructors of its globals will not run" in warning


def test_a_pointer_to_a_function_can_be_copied_by_the_host(queue):
    import numpy

    from globargs.runtime import Program
    from tests.runtime.modules import ONE, buffer, contents

    source = """
    typedef int (*F)(int);
    NOINLINE __device__ int twice(int x) { return 2 * x; }
    __device__ F known = twice, chosen;
    struct Held { F f; };
    KERNEL k(int *o, Held held) { o[0] = chosen(4); o[1] = held.f(5); }
    """
    program, out = Program(queue.context, tools.compile_hip(source)).build(), buffer(queue, 2)
    (pointer,) = program.globals["known"].read(queue, numpy.uint64)
    program.globals["chosen"].write(queue, pointer)
    program.k(queue, *ONE, out, pointer)
    assert contents(queue, out) == [8, 10]
    program.k(queue, *ONE, out, numpy.uint64(12344))
    assert contents(queue, out) == [8, 0]
