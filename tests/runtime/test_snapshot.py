import numpy
import pyopencl as cl
import pytest
from numpy import int32

import globargs
from globargs.runtime import Program
from tests.runtime.modules import BASIC, ONE, buffer, contents, lowered, spirv
from tests.support import tools


@pytest.fixture
def snapping(context):
    return Program(context, lowered(BASIC, snap=True)).build()


@pytest.mark.parametrize("memory", ["svm", "device_address", "buffer"])
def test_a_sound_launch_shows_no_difference(context, queue, memory):
    program, out = (
        Program(context, spirv(BASIC), memory=memory, snap=True).build(),
        buffer(queue, 3),
    )
    program.get(queue, *ONE, out, int32(1))
    program.get(queue, *ONE, out, int32(2))
    program.get.set_arg(1, int32(0))
    snapshot = program.get.snapshot(queue)
    assert snapshot.ran
    assert snapshot.differences == ()
    assert [argument.label for argument in snapshot.arguments] == [0, 1, "counter"]
    assert snapshot.arguments[1].received == b"\2\0\0\0"
    if memory != "buffer":
        assert snapshot.arguments[2].received == program.globals["counter"].address(queue)
    assert contents(queue, out) == [0, 5, 5]
    assert program.get.num_args == 2
    assert not any("snap" in name for name in program.globals)


def test_a_wrong_binding_is_caught(snapping, queue):
    kernel, instance = snapping.get, snapping._instances.all[0]
    position = kernel.num_args + instance.arguments["get"].index("counter")
    instance.storage.bind(instance.kernel("get"), position, "coef")
    kernel(queue, *ONE, out := buffer(queue), int32(0))
    snapshot = kernel.snapshot(queue)
    right, wrong = (snapping.globals[name].address(queue) for name in ("counter", "coef"))
    assert contents(queue, out) == [1]
    assert snapshot.differences == (("counter", right, wrong, True),)
    flagged = [line.split() for line in str(snapshot).splitlines() if "DIFFERS" in line]
    assert flagged == [["counter", hex(right), hex(wrong), "DIFFERS"]]


def test_a_wrong_scalar_is_caught(snapping, queue):
    snapping.add.set_args(int32(3))
    snapping._instances.all[0].kernel("add").set_arg(0, int32(4))
    snapping.add.enqueue(queue, *ONE)
    assert snapping.add.snapshot(queue).differences == ((0, b"\3\0\0\0", b"\4\0\0\0", True),)


def test_an_old_record_is_not_shown_for_a_launch_that_ran_nothing(snapping, queue):
    with pytest.raises(globargs.Error, match="has not been launched"):
        snapping.add.snapshot(queue)
    snapping.add(queue, *ONE, int32(1))
    snapping.add(queue, (0,), None, int32(1), allow_empty_ndrange=True)
    snapshot = snapping.add.snapshot(queue)
    assert not snapshot.ran
    assert "recorded nothing" in str(snapshot)


def test_every_kind_of_argument_is_shown(context, queue):
    source = """typedef struct { char c; long n; } S;
        kernel void k(global int *a, global int *b, local int *l, S s, float3 v) {}"""
    module = tools.translate(tools.compile_opencl(source))
    kernel = Program(context, module, snap=True).build().k
    svm = cl.SVMAllocation(context, 4, 0, cl.svm_mem_flags.READ_WRITE)
    padded = numpy.dtype([("c", numpy.int8), ("n", numpy.int64)], align=True)
    structure = numpy.frombuffer(bytes(range(1, 17)), padded)[0]
    vector = numpy.array((1, 2, 3, 4), cl.cltypes.float3)[()]
    kernel(queue, *ONE, svm, None, cl.LocalMemory(4), structure, vector)
    snapshot = kernel.snapshot(queue)
    received = {argument.label: argument.received for argument in snapshot.arguments}
    assert snapshot.differences == ()
    assert (received.keys(), received[0], received[1]) == ({0, 1, 3, 4}, svm.svm_ptr, 0)
    assert (received[3][8:], received[4][:12]) == (bytes(range(9, 17)), vector.tobytes()[:12])


def test_without_snap_nothing_is_recorded(basic, queue):
    assert basic._instances.all[0].arguments["get"] == ("counter",)
    with pytest.raises(globargs.Error, match="snap=True"):
        basic.get.snapshot(queue)


def test_a_record_stays_right_when_the_module_is_packed_later(context, queue):
    module = globargs.lower(lowered(BASIC, snap=True), pack=True).module
    program = Program(context, module).build()
    program.add(queue, *ONE, int32(1))
    _, *implicit = program.add.snapshot(queue).arguments
    addresses = {name: program.globals[name].address(queue) for name in ("coef", "counter")}
    assert implicit == [(name, address, address, False) for name, address in addresses.items()]
