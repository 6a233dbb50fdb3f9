import re
import struct

import numpy
import pyopencl as cl
import pytest

import globargs
from globargs.pipeline import loading, targets
from globargs.runtime import Program
from tests.chipstar import modules
from tests.chipstar.modules import FIRST_STEP, SECOND_STEP
from tests.chipstar.protocol import Host, table
from tests.llvm.support import TARGET
from tests.support import tools

FLAG = "__chip_module_has_no_IGBAs"
routes = pytest.mark.parametrize("route", ["llvm", "spirv"])


def by_route(bitcode, route):
    return bitcode if route == "llvm" else tools.translate(bitcode)


def lower(module, **options):
    return globargs.lower(module, **{"abi": "chipstar", "output_format": "spv", **options})


def statuses(result):
    return {entry["name"]: entry["status"] for entry in result.report["globals"]}


def check_steps(host):
    assert host.results("step", 4) == FIRST_STEP
    assert host.results("step", 4) == SECOND_STEP
    assert host.read("table") == [10, 20, 32, 40]
    host.write("counter", struct.pack("<q", 1000))
    assert host.results("step", 4)[0] == 1102
    host.reset()
    assert host.results("step", 4) == FIRST_STEP


@routes
@pytest.mark.parametrize("form", [1, 2, 3])
def test_each_form_runs_through_the_protocol(queue, form, route):
    lowered = lower(by_route(modules.bitcode(form), route), convert_all=True, validate=True)
    assert lowered.warnings == []
    check_steps(Host(queue, lowered.module))


@routes
@pytest.mark.drivers("radeonsi")
@pytest.mark.parametrize("form", [1, 2, 3])
def test_each_form_builds_for_amd(context, form, route):
    lowered = lower(by_route(modules.bitcode(form), route), convert_all=True)
    assert cl.Program(context, lowered.module).build().step.num_args > 1


@routes
@pytest.mark.drivers("pocl")
@pytest.mark.parametrize("form", [2, 3])
def test_cross_referenced_holders_stay_by_default_and_still_work(queue, form, route):
    lowered = lower(by_route(modules.bitcode(form), route), abi=None)
    assert statuses(lowered)["counter"] == "converted"
    assert statuses(lowered)["table"] == "kept"
    assert any("'table' stays" in warning for warning in lowered.warnings)
    check_steps(Host(queue, lowered.module))


@routes
@pytest.mark.parametrize("form", [2, 3])
def test_a_module_lowered_by_default_can_be_lowered_further(queue, form, route):
    first = globargs.lower(by_route(modules.bitcode(form), route)).module
    assert globargs.lower(first).module == first
    second = globargs.lower(first, convert_all=True)
    assert "kept" not in statuses(second).values()
    assert globargs.lower(second.module, convert_all=True).module == second.module
    check_steps(Host(queue, lower(second.module, validate=True).module))


@pytest.mark.parametrize("lowered", [False, True])
@pytest.mark.parametrize("form", [2, 3])
def test_our_own_runtime_loads_the_dialect(queue, form, lowered):
    module = tools.translate(modules.bitcode(form))
    program = Program(queue.context, lower(module).module if lowered else module).build()
    out = cl.Buffer(queue.context, cl.mem_flags.READ_WRITE, 32)
    values = numpy.zeros(4, numpy.int64)
    for expected in FIRST_STEP, SECOND_STEP:
        program.step(queue, (1,), None, out)
        cl.enqueue_copy(queue, values, out)
        assert values.tolist() == expected
    assert program.globals["counter"].read(queue, numpy.int64).tolist() == [7]
    assert [kernel.function_name for kernel in program.all_kernels()] == ["step"]


@routes
@pytest.mark.parametrize("form", [2, 3])
def test_holders_and_the_unused_heap_are_gone(form, route):
    module = lower(by_route(modules.bitcode(form), route), convert_all=True).module
    text = tools.spirv_dis(module)
    assert "device_heap" not in text
    assert not [line for line in text.splitlines() if "= OpVariable %_ptr_Cross" in line]
    assert "OpCopyMemorySized" not in text


@routes
def test_no_address_goes_through_an_integer(route):
    lowered = lower(by_route(modules.bitcode(2), route), convert_all=True).module
    functions = tools.spirv_dis(lowered).split("OpFunctionEnd")
    (ticket,) = [text for text in functions if "%_Z6ticketv = OpFunction" in text]
    assert "OpAtomicIAdd" in ticket
    assert "OpConvertUToPtr" not in ticket


@routes
def test_the_indirect_access_flag_is_cleared_only_when_needed(route):
    with_pointers = lower(by_route(modules.bitcode(2), route), convert_all=True).module
    assert table(with_pointers, FLAG) == b"\0"
    plain = tools.llvm_dis(tools.compile_hip("__device__ int n; KERNEL k() { n++; }"))
    flagged = tools.llvm_as(f"{plain}\n@{FLAG} = addrspace(1) constant i8 1")
    assert table(lower(by_route(flagged, route), abi=None).module, FLAG) == b"\1"


@routes
@pytest.mark.parametrize(
    ("before", "after", "name"),
    [
        ("[i64 10, i64 20,", "[i64 poison, i64 20,", "table"),
        ("store ptr addrspace(4) %third", "store ptr addrspace(4) poison", "cursor"),
        ("@text = ", "@lost = addrspace(1) global [2 x ptr addrspace(4)] undef\n@text = ", "lost"),
    ],
)
def test_poison_is_refused_and_points_to_wrap(route, before, after, name):
    poisoned = tools.llvm_as(modules.text(2).replace(before, after))
    with pytest.raises(globargs.Error, match=f"'{name}' into poison.*globargs wrap"):
        globargs.lower(by_route(poisoned, route), convert_all=True)


@pytest.mark.parametrize(
    ("before", "after", "damage"),
    [
        ("", "", None),
        ("[i64 10, i64 20,", "[i64 poison, i64 20,", "'table' into poison"),
        (
            "ptr addrspace(1) %table.p to",
            "ptr addrspace(1) %cursor.early to",
            "function .* 'cursor'",
        ),
        ("@text = ", "@table = addrspace(1) global i64 1\n@text = ", "second copy of 'table'"),
    ],
)
def test_a_lost_address_gets_a_warning_under_run(before, after, damage):
    start = "define spir_kernel void @__chip_var_init_all() {"
    own_address = """
      %address = load i64, ptr addrspace(1) @__chip_var_cursor, align 8
      %cursor.early = inttoptr i64 %address to ptr addrspace(1)"""
    text = modules.text(2).replace(start, start + own_address).replace(before, after)
    module = tools.translate(tools.llvm_as(text))
    warnings = loading.prepare(module, targets.RADEONSI, abi="native").warnings
    if damage is None:
        assert warnings == []
    else:
        assert re.search(f"{damage}.*may be wrong.*globargs wrap", *warnings)
        with pytest.raises(globargs.Error, match=damage):
            globargs.lower(module, target="rusticl")


@routes
def test_a_holder_that_code_does_more_than_load_is_address_taken(queue, route):
    load = "%1 = load i64, ptr addrspace(1) @__chip_var_counter, align 8"
    swap = "%1 = atomicrmw or ptr addrspace(1) @__chip_var_counter, i64 0 monotonic"
    module = by_route(tools.llvm_as(modules.text(2).replace(load, swap)), route)
    (reason,) = [g["reason"] for g in lower(module).report["globals"] if g["name"] == "counter"]
    assert "address-taken" in reason
    check_steps(Host(queue, lower(module, convert_all=True).module))


@routes
def test_a_heap_that_is_used_stays_and_is_reported_once_lowered_too(route):
    text = f"""{TARGET}
    @__chip_var___chipspv_device_heap = addrspace(1) global i64 0
    define spir_kernel void @k(ptr addrspace(1) %out) {{
      %heap = load i64, ptr addrspace(1) @__chip_var___chipspv_device_heap, align 8
      store i64 %heap, ptr addrspace(1) %out
      ret void
    }}"""
    text += modules.helpers(text, {"__chipspv_device_heap": 8})
    first = globargs.lower(by_route(tools.llvm_as(text), route), convert_all=True)
    second = globargs.lower(first.module, convert_all=True)
    assert "heap of device malloc" in first.warnings[0]
    assert (second.module, second.warnings) == (first.module, first.warnings)


def test_invented_names_differ_between_modules():
    source = "KERNEL k(int *out) { static int n = %d; *out = n++; }"
    packs = [lower(tools.compile_hip(source % n)).report["packs"][0]["name"] for n in (1, 2)]
    assert packs[0] != packs[1]


@routes
@pytest.mark.parametrize("target", [None, "rusticl"])
def test_a_template_variable_works_whether_or_not_the_runtime_allocates_it(queue, route, target):
    source = "template <class T> __device__ T v = 4; KERNEL k(long *out) { *out = ++v<long>; }"
    module = lower(by_route(tools.compile_hip(source), route), target=target).module
    first, second = Host(queue, module), Host(queue, module, already_allocated=["_Z1vIlE"])
    assert [host.results("k", 1) for host in (first, second, first)] == [[5], [5], [6]]
    assert first.read("_Z1vIlE") == [6]


@routes
def test_odd_layouts_and_a_variable_named_all(queue, route):
    source = """
    __device__ long all = 3;
    struct __attribute__((packed)) Odd { char tag; long *target; char tail[3]; };
    __device__ Odd odd = {1, &all, {7, 8, 9}};
    __device__ int sparse[4000] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18,
                                   [3000] = 19, [3999] = 20};
    KERNEL k(long *out) {
        alignas(4096) static long aligned = 6;
        size_t volatile address = (size_t)&aligned;
        out[0] = (*odd.target)++ + odd.tail[2]++;
        out[1] = aligned++ + address % 4096;
        for (int i = 0; i < 4000; i++) out[2] += sparse[i]++;
    }"""
    host = Host(queue, lower(by_route(tools.compile_hip(source, "-w"), route)).module)
    assert host.results("k", 3) == [12, 6, 210]
    assert host.results("k", 3) == [14, 7, 4210]
    host.reset()
    assert host.results("k", 3) == [12, 6, 210]


@routes
def test_hundreds_of_variables_stay_within_the_parameter_limit(route):
    names = [f"v{n}" for n in range(300)]
    source = "".join(f"__device__ int {name} = 1;" for name in names)
    source += f"KERNEL k(int *out) {{ *out = {'+'.join(names)}; }}"
    lowered = lower(by_route(tools.compile_hip(source), route), validate=True)
    assert [len(kernel["implicit_args"]) for kernel in lowered.report["kernels"]] == [1]
    assert all(f"__chip_var_info_{name}\0".encode() in lowered.module for name in names)


def test_over_alignment_that_the_runtime_ignores_is_reported():
    source = "alignas(1024) __device__ int wide; KERNEL k() { wide++; }"
    (warning,) = lower(tools.compile_hip(source)).warnings
    assert "'wide' asks for 1024-byte alignment" in warning


def test_a_module_lowered_for_our_runtime_cannot_change_over():
    native = globargs.lower(modules.bitcode(1)).module
    with pytest.raises(globargs.Error, match="already lowered for another runtime"):
        lower(native)


def test_a_large_manifest_is_compacted_and_still_loads(queue):
    from globargs.runtime import Program

    numbers = list(range(1, 40_000))
    source = f"__device__ int table[] = {{{str(numbers)[1:-1]}}}; KERNEL k() {{ table[0]++; }}"
    module = globargs.lower(tools.compile_hip(source), abi="chipstar", target="rusticl").module
    assert b"__globargs_manifest_3=" in module
    assert globargs.lower(module, target="rusticl", validate=True).module == module
    stripped = tools.convert(module, "spirv-opt", "--strip-debug")
    table = Program(queue.context, stripped).build().globals["table"]
    assert table.read(queue, "i4").tolist() == numbers
