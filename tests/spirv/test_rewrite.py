"""The parts of a plan that only some options and runtimes ask for."""

import pytest

import globargs
from globargs.model import manifest
from globargs.model import synthetic as s
from globargs.model.facts import Plan, Signature, Slot
from globargs.spirv.module import SpirvModule
from tests.spirv.support import Case, launch, module
from tests.support import tools

GLOBAL = "%g = OpVariable %global_int CrossWorkgroup %10i"
NAMED = 'OpName %g "g"'


def build(queue, spirv):
    import pyopencl

    tools.spirv_val(spirv.to_bytes())
    return pyopencl.Program(queue.context, spirv.to_bytes()).build()


def shared_array(queue, numbers):
    import numpy
    import pyopencl

    array = pyopencl.csvm_empty(queue.context, len(numbers), numpy.uint64)
    pyopencl.enqueue_copy(queue, pyopencl.SVM(array), numpy.array(numbers, numpy.uint64))
    return pyopencl.SVM(array), array.ctypes.data


def test_an_indirect_slot_is_loaded_from_the_pack(queue):
    from globargs.runtime import native

    original = SpirvModule(module(GLOBAL, "OpCopyMemory %out %g", notes=NAMED))
    plan = Plan({"g": Slot("pack", 8, True)}, frozenset(), {"k": Signature(("pack",))}, {}, {})
    _storage, address = shared_array(queue, [77])
    pack, _ = shared_array(queue, [0, address])
    kernel = build(queue, original.rewrite(plan)).k
    native.declare_resident(kernel, "svm", [address])
    assert launch(queue, kernel, 1, pack) == [77]


def test_tables_are_written_replaced_and_deleted():
    def tables_of(spirv):
        tools.spirv_val(spirv.to_bytes())
        return spirv.scan(trace_addresses=False).tables

    a, b, flag = "__chip_gvararg_a", "__chip_gvararg_b", "__chip_module_has_no_IGBAs"
    first = SpirvModule(module("")).rewrite(Plan.for_tables({a: b"\0\0", b: b"x\0", flag: 1}))
    assert tables_of(first) == {a: b"\0\0", b: b"x\0", flag: b"\1"}
    assert "OpConstantNull" not in tools.spirv_dis(first.to_bytes())
    second = first.rewrite(Plan.for_tables({a: None, flag: 0, "__chip_gvararg_absent": None}))
    assert tables_of(second) == {b: b"x\0", flag: b"\0"}


def test_synthetic_kernels(queue):
    import numpy

    out, source, count = s.Argument(0), s.Argument(1), s.Argument(2)
    place = s.add(out, s.Binary("mul", s.Counter(), 8))
    element = s.Element((1 << 40, 7), s.Binary("and", s.Counter(), 1))
    body = (
        s.Loop(count, (s.Store(place, s.add(element, s.Load(source, 8)), 8),)),
        s.Loop(0, (s.Store(out, 0, 8),)),
        s.Store(s.add(out, 24), s.add(s.Load(s.add(source, 1), 1), 0x100), 1),
    )
    kernel = s.Kernel("helper", ("pointer", "pointer", "integer"), body)
    spirv = SpirvModule(Case("interface").assemble())
    spirv = SpirvModule(globargs.lower(spirv.to_bytes()).module).with_kernels([kernel])
    numbers, _ = shared_array(queue, [0x500])
    result = launch(queue, build(queue, spirv).helper, 4, numbers, numpy.uint64(3), dtype="uint64")
    assert result == [(1 << 40) + 0x500, 0x507, (1 << 40) + 0x500, 5]


@pytest.mark.drivers("pocl")
def test_a_synthetic_kernel_reads_a_program_scope_global(queue):
    copy = s.Store(s.Argument(0), s.Load(s.AddressOf("g"), 1), 1)
    spirv = SpirvModule(module(GLOBAL, notes=NAMED)).with_kernels(
        [s.Kernel("peek", ("pointer",), (copy,))]
    )
    assert launch(queue, build(queue, spirv).peek, 1) == [10]


def test_a_snapshot_holds_arguments_that_the_kernel_never_reads(queue):
    import numpy
    import pyopencl

    source = """
    typedef struct { int a, b; } Pair;
    global int g = 3;
    kernel void k(global int *out, Pair ignored, short n) { *out = g; }
    """
    data = globargs.lower(tools.translate(tools.compile_opencl(source)), snap=True).module
    spirv = SpirvModule(data)
    record, fields = manifest.decode(spirv.scan(trace_addresses=False).tables).snapshots["k"]
    (storage, _), (variable, address) = shared_array(queue, [0] * 16), shared_array(queue, [3])
    implicit = [pointer for _, pointer in sorted({record: storage, "g": variable}.items())]
    own = (numpy.array([11, 22], "int32"), numpy.int16(33))
    assert launch(queue, build(queue, spirv).k, 1, *own, *implicit) == [3]
    raw = numpy.zeros(128, "uint8")
    pyopencl.enqueue_copy(queue, raw, storage)
    raw = raw.tobytes()
    seen = {label: raw[offset : offset + size] for label, _, offset, size in fields}
    assert raw[:8] == (1).to_bytes(8, "little")
    assert (seen[1], seen[2]) == (bytes([11, 0, 0, 0, 22, 0, 0, 0]), bytes([33, 0]))
    assert int.from_bytes(seen["g"], "little") == address


@pytest.mark.drivers("llvmpipe", "radeonsi")
def test_a_deleted_gigabyte_leaves_nothing_for_the_driver_to_expand(queue):
    declarations = """
    %length = OpConstant %int 268435456
    %huge = OpTypeArray %int %length
    %zeros = OpConstantNull %huge
    %global_huge = OpTypePointer CrossWorkgroup %huge
    %g = OpVariable %global_huge CrossWorkgroup %zeros
    """
    body = "%last = OpInBoundsAccessChain %global_int %g %40i\nOpCopyMemory %out %last"
    lowered = globargs.lower(module(declarations, body, notes=NAMED)).module
    assert len(lowered) < 4096
    assert "OpConstantNull" not in tools.spirv_dis(lowered)
    assert build(queue, SpirvModule(lowered)).k.num_args == 2
