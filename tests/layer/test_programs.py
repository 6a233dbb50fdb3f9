"""Source, IL and linking under the layer, from plain pyopencl."""

import struct

import pytest

import globargs
from globargs.model.facts import Plan
from globargs.pipeline import formats
from tests.layer.conftest import withheld
from tests.support import tools

pytestmark = pytest.mark.drivers("llvmpipe")

FEATURE = "__opencl_c_program_scope_global_variables"
COUNTER = "global long n = START; kernel void k(global long *out) { *out = ++n; }"
PLAIN = "constant long t[] = {5}; kernel void k(global long *out) { *out = t[get_global_id(0)]; }"
POINTER = (
    "global long n = 3; global long *global p = &n; kernel void k(global long *o) { *o = ++*p; }"
)
SPECIALISED = """
OpCapability Addresses
OpCapability Kernel
OpCapability Int64
OpMemoryModel Physical64 OpenCL
OpEntryPoint Kernel %k "k"
OpDecorate %start SpecId 1
OpDecorate %large SpecId 2
%void = OpTypeVoid
%bool = OpTypeBool
%long = OpTypeInt 64 0
%pointer = OpTypePointer CrossWorkgroup %long
%signature = OpTypeFunction %void %pointer
%one = OpConstant %long 1
%ten = OpConstant %long 10
%start = OpSpecConstant %long 100
%large = OpSpecConstantFalse %bool
%n = OpVariable %pointer CrossWorkgroup %start
%k = OpFunction %void None %signature
%out = OpFunctionParameter %pointer
%entry = OpLabel
%step = OpSelect %long %large %ten %one
%old = OpLoad %long %n
%new = OpIAdd %long %old %step
OpStore %n %new
OpStore %out %new
OpReturn
OpFunctionEnd
"""


def spirv(source, *flags):
    return tools.translate(tools.compile_opencl(source, *flags))


def counter(start):
    return COUNTER.replace("START", str(start))


def test_modules_of_each_kind(layer):
    lowered = globargs.lower(spirv(counter(10)), convert_all=True).module
    unused = spirv("global long n; kernel void k(global long *out) { *out = 9; }")
    hip = tools.compile_hip("__device__ long n = 1; KERNEL k(long *out) { *out = n *= 3; }")
    report = layer.python(
        lowered, spirv(POINTER, "-g"), unused, tools.translate(hip), spirv(POINTER)[:-8]
    )
    assert report.values[:4] == [[11, 12], [4, 5], [9, 9], [3, 9]]
    assert "globargs: error:" in report.values[4]


def test_a_manifest_without_argument_tables_is_ignored(layer):
    """chipStar's runtime leaves a lowered module so, and binds the arguments itself."""
    # This host passes null, so the load must stay behind its test.
    ignores = "volatile global long n; kernel void k(global long *o) { *o = *o == -77 ? n : 6; }"
    lowered = globargs.lower(spirv(ignores), convert_all=True).module
    stripped = formats.read(lowered, "spv").rewrite(Plan.for_tables({"__chip_gvararg_k": None}))
    (result,) = layer.python(stripped.to_bytes()).results
    assert (result["values"], result["total_size"]) == ([6, 6], 0)


def test_specialisation_constants_reach_initial_values(layer):
    module = tools.spirv_as(SPECIALISED)
    large = struct.pack("<q", 1 << 40)
    report = layer.python(
        module,
        {"code": module, "constants": [(1, bytes(8)), (1, large)]},
        {"code": module, "constants": [(2, b"\1")]},
    )
    assert report.values == [[101, 102], [(1 << 40) + 1, (1 << 40) + 2], [110, 120]]


def test_programs_without_globals_are_the_drivers(layer):
    layer.spy()
    jobs = (PLAIN, {"code": PLAIN, "options": ""}, spirv(PLAIN))
    ours, theirs = layer.python(*jobs), layer.python(*jobs, under_layer=False)
    assert ours.values == [[5, 5]] * 3
    assert (ours.results, ours.printed) == (theirs.results, theirs.printed)


@pytest.mark.drivers("pocl")
def test_a_device_with_globals_is_left_alone(layer):
    layer.spy()
    jobs = (counter(1), spirv(counter(5)))
    ours, theirs = layer.python(*jobs), layer.python(*jobs, under_layer=False)
    assert ours.values == [[2, 3], [6, 7]]
    for name in ("printed", "max_size", "features"):
        assert getattr(ours, name) == getattr(theirs, name)
    assert not layer.entries()


def test_options_are_honoured(layer):
    text = "constant char s[] = TEXT;" + counter("sizeof s")
    warns = counter("1") + "\n#warning careful"
    report = layer.python(
        {"code": COUNTER, "options": "-cl-std=CL2.0 -D START=7 -cl-fast-relaxed-math -g"},
        {"code": COUNTER, "options": "-cl-std=CL3.0 -DSTART='a'"},
        {"code": COUNTER, "options": '-cl-std=CL3.0 "-DSTART=2 + 3"'},
        {"code": text, "options": r"-cl-std=CL3.0 -DTEXT=\"abc\""},
        {"code": warns, "options": "-cl-std=CL3.0 -Werror"},
        {"code": counter(1), "options": "-cl-std=CL1.2"},
    )
    assert report.values[:4] == [[8, 9], [98, 99], [6, 7], [5, 6]]
    assert "careful" in report.values[4]
    assert "constant address space" in report.values[5]


def test_source_sees_the_device_as_the_drivers_compiler_does(layer):
    bare = layer.python(under_layer=False)
    lacking = {"cl_khr_fp64", "__opencl_c_fp64", "__opencl_c_pipes", "cl_khr_mipmap_image"}
    lacking -= bare.extensions | bare.features
    present = {"cl_khr_fp16", "__IMAGE_SUPPORT__", "__ENDIAN_LITTLE__", FEATURE, *bare.features}
    checks = [f"#ifndef {name}\n#error no {name}\n#endif\n" for name in sorted(present)]
    checks += [f"#ifdef {name}\n#error {name}\n#endif\n" for name in sorted(lacking)]
    # The last two have no globals, but must not be told that they cannot have them.
    report = layer.python(
        "".join(checks) + counter("__OPENCL_VERSION__"),
        "".join(checks) + PLAIN,
        f"#ifdef {FEATURE}\n#error this branch\n#endif\n{PLAIN}",
    )
    assert report.values[:2] == [[301, 302], [5, 5]]
    assert "this branch" in report.values[2]
    assert (bare.max_size, report.features - bare.features) == (0, {FEATURE})
    assert report.max_size >= 65536


def test_argument_info_matches_the_drivers(layer):
    kernel = "kernel void k(global long *out, const global float4 *restrict in) { *out = VALUE; }"
    options = "-cl-std=CL3.0 -cl-kernel-arg-info -DVALUE="
    ours, theirs = layer.python(
        {"code": f"global long n = 1; {kernel}", "options": options + "n"},
        {"code": kernel, "options": options + "1"},
    ).results
    assert ours["arguments"] == theirs["arguments"]
    assert [argument[:2] for argument in ours["arguments"]] == [["out", "long*"], ["in", "float4*"]]


def test_awkward_globals(layer):
    names = 'constant char *constant t[] = {"a", "b"};'
    cycle = (
        "struct S { global struct S *next; long v; }; extern global struct S b;"
        "global struct S a = {&b, 1}, b = {&a, 2}; global struct S *global at = &a;"
        "kernel void k(global long *o) { at = at->next; *o = at->v; }"
    )
    aligned = (
        "global char a = 1; global char b __attribute__((aligned(65536))) = 2;"
        "kernel void k(global long *o) { *o = (ulong)&b % 65536 + a + b++; }"
    )
    many = "".join(f"global long g{i} = {i};" for i in range(700))
    total = "+".join(f"g{i}++" for i in range(700))
    report = layer.python(
        {
            "code": names + "kernel void k(global long *o) { *o = *t[get_global_size(0)]; }",
            "options": "",
        },
        cycle,
        aligned,
        f"{many} kernel void k(global long *o) {{ *o = {total}; }}",
        "inline long f() { return 4; } global long n; kernel void k(global long *o) {*o=n+=f();}",
    )
    assert report.values == [[98, 98], [2, 1], [3, 4], [244650, 245350], [4, 8]]


def test_language_features(layer):
    traced = (
        "global long n = 1;"
        "long grow(long *p) { global long *g = to_global(p); if (!g) return -1;"
        "for (int i = 0; i < get_global_size(0); i++) *g *= 3; return *g; }"
        "kernel void k(global long *o) { *o = grow(&n) + 1; }"
    )
    template = (
        "template <int N> long next() { static global long n = N; return n++; }"
        "kernel void k(global long *o) { *o = next<10>() + next<200>(); }"
    )
    extensions = (
        "global long n; kernel void k(global long *o) {"
        "*o = n += dot((uchar4)(1), (uchar4)(2)) + bit_reverse(1u << 31) + !clock_read_device(); }"
    )
    report = layer.python(
        spirv(traced, "-O0"), {"code": template, "options": "-cl-std=CLC++"}, extensions
    )
    assert report.values == [[4, 10], [210, 212], [9, 18]]


def test_globals_are_spread_over_allocations(layer):
    layer.spy("large")
    source = (
        "global long a[100000] = {1}, b[100000] = {2}; global long *global p[] = {a, b};"
        "kernel void k(global long *o) { *o = ++*p[0] * 10 + *p[1] + b[99999]; }"
    )
    report = layer.python(source, source.replace("b[100000]", "b[200000]"))
    assert report.values[0] == [22, 32]
    assert "1,600,000 bytes" in report.values[1]
    allocated = [words[2] for words in report.printed if words[1] == "alloc"]
    assert len(allocated) == 2
    assert ["spy", "list", *allocated] in report.printed


def test_plain_buffers_promise_nothing_and_refuse_addresses(layer):
    layer.spy("svm addresses")
    report = layer.python(counter(1), POINTER)
    assert report.values[0] == [2, 3]
    assert "ordinary buffers have none that lasts" in report.values[1]
    assert (report.max_size, FEATURE in report.features) == (0, False)


def test_linking(layer):
    first = (
        '#include "sub/shared.h"\nstatic global long own = 100;'
        "kernel void k(global long *o) { *o = step() + table[1] + own++; }"
    )
    second = (
        '#include "../up.h"\nglobal long table[2] = {0, START}; static global long own = 1000;'
        "long step(void) { table[1]++; return own; }"
    )
    headers = {
        "sub/shared.h": "extern global long table[]; long step(void);",
        "../up.h": "#define START 5",
    }
    user = "extern global long n; long f(void); kernel void k(global long *o) { n += 2; *o = f(); }"
    owner = "global long n = 1; long f(void) { return n; }"
    report = layer.python(
        {"code": first, "linked": [second], "headers": headers},
        {"code": spirv(user), "linked": [spirv(owner)]},
        {"code": user, "linked": [owner, owner]},
    )
    assert report.values[:2] == [[1106, 1108], [3, 5]]
    assert "LINK_PROGRAM_FAILURE" in report.values[2]


def test_a_module_that_the_driver_never_sees_may_need_no_repair(layer):
    user, owner = (
        "long f(void); kernel void k(global long *o) { *o = f(); }",
        "long f(void) {return 4;}",
    )
    linked = {"code": withheld(spirv(user)), "linked": [spirv(owner)]}
    assert layer.python(withheld(spirv(PLAIN)), linked).values == [[5, 5], [4, 4]]


def test_source_needs_no_clang(layer):
    layer.hide_tools("clang", "llvm-")
    version_2 = {"code": "global long n;" + PLAIN, "options": "-cl-std=CL2.0"}
    report = layer.python(PLAIN, spirv(counter(1)), counter(1), version_2)
    assert report.values == [[5, 5], [2, 3], [2, 3], [5, 5]]
    assert FEATURE in report.features


@pytest.mark.parametrize("kernel", ["__chip_var_info_t", "other"])
def test_the_driver_is_spared_a_wrapped_programs_large_table(layer, kernel):
    numbers = ",".join(str(3 * n) for n in range(5000))
    code = f"constant long t[] = {{{numbers}}}; kernel void {kernel}(global long *out) {{}}"
    code += "kernel void k(global long *out) { *out = t[4999 - get_global_id(0)]; }"
    layer.spy()
    report = layer.python(spirv(code))
    assert report.values == [[14997, 14997]]
    sizes = [int(words[2]) for words in report.printed if words[:2] == ["spy", "il"]]
    assert (sizes[-1] < 8 * 5000) == (kernel != "other")
