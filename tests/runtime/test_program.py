import pytest
from numpy import int32

import globargs
from globargs.runtime import Program
from tests.runtime.modules import BASIC, LINKED, ONE, buffer, contents, ints, lowered, python, spirv
from tests.support import tools

MODULES = {
    "bitcode": lambda: tools.compile_hip(BASIC),
    "debug info": lambda: tools.translate(tools.compile_hip(BASIC, "-g")),
    "lowered by default": lambda: globargs.lower(spirv(BASIC)).module,
    "packed": lambda: bytearray(lowered(BASIC, pack=True)),
}


@pytest.mark.parametrize("kind", MODULES)
def test_any_form_of_a_module_loads(context, queue, kind):
    program = Program(context, MODULES[kind]()).build(options=["-cl-mad-enable"])
    program.globals["coef"].write(queue, int32(7))
    program.add(queue, *ONE, int32(2))
    assert ints(program, queue, "counter") == [19]


def test_what_the_default_lowering_kept_is_lowered_on_loading(context, queue):
    program, out = Program(context, globargs.lower(spirv(LINKED)).module).build(), buffer(queue)
    program.walk(queue, *ONE, out)
    assert contents(queue, out) == [3021]


def test_a_module_without_globals_loads(context, queue):
    program, out = Program(context, spirv("KERNEL k(int *o) { *o = 4; }")).build(), buffer(queue)
    program.reset(queue).wait()
    program.k(queue, *ONE, out)
    assert (len(program.globals), contents(queue, out)) == (0, [4])


@pytest.mark.drivers("llvmpipe", "radeonsi")
def test_a_module_that_would_crash_the_driver_is_refused(context):
    with pytest.raises(globargs.Error, match=r"'ns::total'.*globargs lower --all"):
        Program(context, spirv(BASIC), lower=False).build()


@pytest.mark.drivers("llvmpipe")
def test_a_failed_build_is_an_error(context):
    text = tools.spirv_dis(spirv("KERNEL k(int *o) { *o = 1; }"))
    module = tools.spirv_as(text.replace("OpCapability Kernel", ""))
    with pytest.raises(globargs.Error, match="could not build"):
        Program(context, module).build()


@pytest.mark.parametrize(
    ("action", "kind", "message"),
    [
        (lambda c: Program(c, b"").build(), globargs.Error, "empty"),
        (lambda c: Program(c, spirv(BASIC)[:402]).build(), globargs.Error, None),
        (lambda c: Program(c, "mod.spv"), TypeError, "must be bytes"),
        (lambda c: Program(None, b""), TypeError, "Context"),
        (lambda c: Program(c, b"", memory="usm"), ValueError, "'device_address'"),
        (lambda c: Program(c, b"", lower=False, snap=True), ValueError, "lower=False"),
        (lambda c: Program(c, b"").k, AttributeError, "call build"),
        (lambda c: Program(c, b"").globals, globargs.Error, "call build"),
    ],
)
def test_misuse_gets_one_clear_error(context, action, kind, message):
    with pytest.raises(kind, match=message) as caught:
        action(context)
    assert isinstance(caught.value, globargs.Error)


def test_a_program_is_built_once(basic):
    with pytest.raises(globargs.Error, match="built already"):
        basic.build()


def test_the_package_imports_its_dependencies_only_on_use():
    script = """if True:
        import sys, globargs.runtime, globargs.runtime.doctor, globargs.stats.measure
        print("numpy" in sys.modules, "pyopencl" in sys.modules)
        from globargs.runtime import *
        print("pyopencl" in sys.modules)
    """
    assert python(script)[0] == "False False\nTrue\n"


@pytest.mark.drivers("pocl")
def test_what_pocl_may_get_wrong_is_not_left_to_it_silently(context):
    module = tools.translate(
        tools.compile_opencl(
            "int wide __attribute__((aligned(512))) = 1; kernel void k() { wide++; }"
        )
    )
    with pytest.warns(RuntimeWarning, match="'wide' stays program-scope, and PoCL"):
        Program(context, module, lower=False).build()
