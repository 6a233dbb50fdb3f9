"""Whatever source works on the bare driver works under `run`, with an unused global or without."""

import sys

import pytest

from tests.support import tools

pytestmark = pytest.mark.drivers("llvmpipe")

UNUSED = "global int unused;\n"
SQUARE = "inline int square(int x) { return x * x; }\n"


def kernel(body, options="-cl-std=CL3.0", before="", **more):
    return {
        "code": f"{before}kernel void k(global long *o) {{ {body} }}",
        "options": options,
        **more,
    }


JOBS = [
    kernel(
        "int own[4] = {0}; local int tile[4]; maybe(own + get_global_id(0));"
        "*o = own[get_global_id(1)] + 10 * has(tile + get_global_id(0));",
        before="void maybe(private int *p) { if (p) *p = 7; }int has(local int *p) { return !!p; }",
    ),
    kernel(
        "\n#ifdef __GNUC__\n*o = 1;\n#else\n*o = __clang_major__ + __OPENCL_VERSION__;\n#endif\n"
    ),
    kernel(
        "atomic_store((global atomic_uint *)o, 3); *o = work_group_reduce_add((int)*o);",
        "-cl-std=CL2.0",
    ),
    kernel("global int *p = o; *o = 0; *p = 6;", "-cl-std=CL2.0"),
    kernel("*o = 1;", "-cl-std=CL2.0 -cl-intel-greater-than-4GB-buffer-required"),
    kernel(
        "*o = square(3) + other(4);",
        before=f"{SQUARE}int other(int);",
        linked=[f"{SQUARE}int other(int x) {{ return square(x); }}"],
    ),
]

REBUILD = """if True:
    import pyopencl as cl
    context = cl.create_some_context(interactive=False)
    source = "global int n; __attribute__((reqd_work_group_size(2, 1, 1))) kernel void k() { n++; }"
    program = cl._cl._Program(context, source)
    program.build(b"-cl-std=CL3.0")
    kernel = cl.Kernel(program, "k")
    print(kernel.attributes)
    try:
        program.build(b"-cl-std=CL3.0")
    except cl.Error as error:
        print(error.code == cl.status_code.INVALID_OPERATION)
"""


def test_results_are_the_bare_drivers(layer):
    bare = layer.python(*JOBS, under_layer=False).values
    assert all(isinstance(values, list) for values in bare), bare
    assert layer.python(*JOBS).values == bare
    assert layer.python(*(job | {"code": UNUSED + job["code"]} for job in JOBS)).values == bare


def test_attributes_are_kept_and_a_program_with_kernels_cannot_be_built_again(layer):
    done = layer.run(sys.executable, "-c", REBUILD)
    assert done.stdout.split() == [b"reqd_work_group_size(2,1,1)", b"True"], done.stderr


def test_units_of_different_kinds_link(layer):
    def hip(source):
        return tools.translate(tools.compile_hip(source, "-fgpu-rdc"))

    def opencl(source, version):
        return tools.translate(tools.compile_opencl(source, f"-cl-std={version}"))

    user = "global long n; long f(void); kernel void k(global long *o) { *o = f() + n++; }"
    report = layer.python(
        {"code": opencl(user, "CL2.0"), "linked": [opencl("long f(void) { return 4; }", "CL1.2")]},
        {
            "code": hip("__constant__ long gain[2] = {7, 9};"),
            "linked": [
                hip("extern __constant__ long gain[2]; KERNEL k(long *o) { *o = gain[1]; }")
            ],
        },
    )
    assert report.values == [[4, 5], [9, 9]]


def test_constructors_run_once_and_in_the_order_of_the_units(layer):
    def unit(digit):
        return f"__attribute__((constructor)) static void add(void) {{ n = 10 * n + {digit}; }}"

    first = kernel("*o = n++;", before=f"global long n = 1; {unit(2)}")
    object_ = "struct S { long v; S() { v = 42; } }; global S s;"
    report = layer.python(
        first,
        first | {"linked": [f"extern global long n; {unit(3)}"]},
        kernel("*o = s.v++;", "-cl-std=CLC++", object_),
    )
    assert report.values == [[12, 13], [123, 124], [42, 43]]


def test_globals_without_a_standard_get_a_hint(layer):
    (log,) = layer.python(kernel("*o = n;", "", "global long n = 1;")).values
    assert "\nglobargs: note: program-scope globals need -cl-std=CL3.0" in log


def test_the_drivers_log_and_ours_have_a_line_each(layer):
    text = tools.spirv_dis(
        tools.translate(tools.compile_hip("__device__ int n; KERNEL k() { n++; }"))
    )
    broken = text.replace(
        "OpCapability Kernel", "OpCapability Kernel\nOpCapability Pipes\nOpCapability RayQueryKHR"
    )
    (log,) = layer.python(tools.spirv_as(broken)).values
    assert "\nglobargs: error: the driver refused" in log


def test_polling_an_event_gets_its_command_started():
    program = """if True:
        import time, pyopencl as cl
        queue = cl.CommandQueue(cl.create_some_context(interactive=False))
        event, deadline = cl.enqueue_marker(queue), time.monotonic() + 30
        while event.command_execution_status and time.monotonic() < deadline:
            pass
        print(event.command_execution_status)"""
    assert tools.cli("run", sys.executable, "-c", program).stdout == b"0\n"
