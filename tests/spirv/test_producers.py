"""Modules as compilers write them, in every version, as text, and with debug information."""

import pytest

import globargs
from globargs.spirv.binary import validate
from globargs.spirv.module import SpirvModule
from tests.spirv.support import Case, launch, swap_bytes
from tests.support import tools

SOURCE = """
global long steps[3] = {100, 200, 300};
global long *global second = &steps[1];
global int counter = 5;
__attribute__((noinline)) int next(void) { return counter++; }
kernel void k(global int *out) { out[0] = next() + *second; }
"""
PRODUCERS = ("llvm-spirv-15", "llvm-spirv-19", "llvm-spirv-22", "llc-22")
VERSIONS = ("1.0", "1.1", "1.2", "1.3", "1.4", "1.5", "1.6")
DEBUG_FORMATS = ("legacy", "ocl-100", "nonsemantic-shader-100", "nonsemantic-shader-200")


def produce(producer, *flags, target="spir64"):
    llvm = int(producer[-2:])
    bitcode = tools.compile_opencl(SOURCE, *flags, llvm=llvm, target=target)
    if producer.startswith("llc"):
        triple = {"spir": "spirv32", "spir64": "spirv64"}[target]
        return tools.convert(bitcode, producer, "-O0", f"-mtriple={triple}", "-filetype=obj")
    return tools.translate(bitcode, llvm=llvm)


def with_debug_info(debug_format):
    bitcode = tools.compile_opencl(SOURCE, "-g", "-O0")
    flags = (f"--spirv-debug-info-version={debug_format}", "--spirv-ext=+SPV_KHR_non_semantic_info")
    return tools.translate(bitcode, *flags)


def assert_counts(queue, data):
    from globargs.runtime import Program

    kernel = Program(queue.context, data, lower=False).build().kernel("k")
    assert [launch(queue, kernel, 1) for _ in range(2)] == [[205], [206]]


@pytest.mark.parametrize(("target", "pointer_size"), [("spir64", 8), ("spir", 4)])
@pytest.mark.parametrize("producer", PRODUCERS)
def test_output_is_valid_and_has_the_same_tables(producer, target, pointer_size):
    result = globargs.lower(produce(producer, target=target), convert_all=True)
    tools.spirv_val(result.module)
    sizes = {entry["name"]: entry["size"] for entry in result.report["globals"]}
    assert sizes == {"counter": 4, "second": pointer_size, "steps": 24}
    assert [k["implicit_args"] for k in result.report["kernels"]] == [["counter", "second"]]


@pytest.mark.drivers("llvmpipe")
@pytest.mark.parametrize("producer", PRODUCERS)
def test_output_runs(producer, queue):
    by_default = globargs.lower(produce(producer))
    assert len(by_default.warnings) == 2
    assert_counts(queue, globargs.lower(by_default.module, convert_all=True).module)


@pytest.mark.parametrize("version", VERSIONS)
def test_every_version_stays_what_it_is(version):
    text = Case("printf").text
    if version >= "1.4":
        text = text.replace('%k "k"', '%k "k" %format %shared')
    lowered = globargs.lower(f"; Version: {version}\n{text}".encode(), output_format="spv").module
    assert f"; Version: {version}" in tools.spirv_dis(lowered)
    tools.spirv_val(lowered, "--target-env", f"spv{version}")


@pytest.mark.parametrize("saved", [lambda t: t.replace("\n", "\r\n"), lambda t: "\ufeff" + t])
def test_line_ends_and_byte_order_marks_make_no_difference(saved):
    text = Case("interface").text
    assert globargs.lower(saved(text).encode()).module == globargs.lower(text.encode()).module


def test_a_module_with_nothing_to_lower_is_untouched():
    source = "constant int t[2] = {1, 2}; kernel void k(global int *o) { *o = t[*o]; }"
    data = tools.translate(tools.compile_opencl(source))
    for module in (data, swap_bytes(data)):
        assert globargs.lower(module, convert_all=True, strip_debug=True).module == module


@pytest.mark.parametrize("debug_format", DEBUG_FORMATS)
def test_stripping_leaves_a_valid_module_with_its_names(debug_format):
    stripped = SpirvModule(with_debug_info(debug_format)).without_debug_info()
    assert stripped.without_debug_info() is stripped
    lowered = globargs.lower(stripped.to_bytes(), convert_all=True).module
    tools.spirv_val(lowered)
    text = tools.spirv_dis(lowered)
    assert not any(word in text for word in ("Debug", "OpLine", "OpString", "non_semantic"))
    assert '"next"' in text


@pytest.mark.drivers("llvmpipe")
def test_a_stripped_module_builds_on_rusticl(queue):
    import pyopencl

    data = with_debug_info("ocl-100")
    stripped = globargs.lower(data, convert_all=True, strip_debug=True).module
    pyopencl.Program(queue.context, stripped).build()
    assert_counts(queue, stripped)


def test_tool_failures_are_explained():
    with pytest.raises(globargs.Error, match=r"invalid: spirv-val: .*same type"):
        validate.validate(Case("invalid_constants").assemble())
    with pytest.raises(globargs.Error, match=r"cannot be assembled: .*OpNonsense"):
        validate.assemble(b"OpNonsense")
    with pytest.raises(globargs.Error, match="cannot be disassembled"):
        validate.disassemble(Case("unknown_opcode").assemble())
