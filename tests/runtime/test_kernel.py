import numpy
import pyopencl as cl
import pytest
from numpy import int32

import globargs
from globargs.runtime import Program
from tests.runtime.modules import ONE, buffer, contents, ints, lowered


def test_counts_leave_out_implicit_arguments(program):
    assert program.add.num_args == program.add.get_info(cl.kernel_info.NUM_ARGS) == 1
    assert program.dirty.num_args == 0


def test_listings_leave_out_helper_kernels(program):
    assert [k.function_name for k in program.all_kernels()] == ["add", "dirty", "get", "plain"]
    with pytest.raises(KeyError):
        program.kernel("__globargs_copy")


def test_kernels_are_cached(basic):
    assert basic.add is basic.add is basic.kernel("add")


@pytest.mark.parametrize(
    ("action", "kind", "message"),
    [
        (lambda p, q: p.add(q, *ONE), TypeError, "'add' takes 1 argument, and got 0"),
        (lambda p, q: p.add(q, *ONE, int32(1), None), TypeError, "takes 1 argument, and got 2"),
        (lambda p, q: p.add.set_args(), TypeError, "takes 1 argument, and got 0"),
        (lambda p, q: p.add.set_scalar_arg_dtypes([int32, None]), TypeError, "got 2 dtypes"),
        (lambda p, q: p.add.set_arg(1, None), ValueError, "no argument 1; it takes 1"),
        (lambda p, q: p.add.set_arg(-1, None), ValueError, "no argument -1"),
        (lambda p, q: p.add.get_arg_info(1, cl.kernel_arg_info.NAME), ValueError, "no argument"),
        (lambda p, q: p.add(q, *ONE, 1), TypeError, "argument 0 of 'add'.*numpy.int32"),
        (lambda p, q: p.add(q, *ONE, numpy.int8(1)), TypeError, "argument 0 of 'add'"),
        (lambda p, q: p.add(q, *ONE, numpy.int64(1)), TypeError, "argument 0 of 'add'"),
        (lambda p, q: p.add(None, *ONE, int32(1)), TypeError, "CommandQueue"),
        (lambda p, q: p.ad, AttributeError, "no kernel is named 'ad'; the module has 'add'"),
        (lambda p, q: p.kernel("ad"), KeyError, "no kernel is named 'ad'"),
    ],
)
def test_a_bad_call_is_refused_in_the_users_terms(basic, queue, action, kind, message):
    with pytest.raises(kind, match=message) as caught:
        action(basic, queue)
    assert isinstance(caught.value, globargs.Error)


def test_a_queue_of_another_context_is_refused(basic, context):
    with pytest.raises(ValueError, match="another context"):
        basic.dirty(cl.CommandQueue(cl.Context(context.devices)), *ONE)


def test_arguments_can_be_set_before_the_launch(basic, queue):
    out = buffer(queue, 3)
    basic.get.set_args(out, int32(0))
    basic.get.enqueue(queue, *ONE)
    basic.get.set_arg(1, int32(2))
    assert contents(queue, out, wait_for=[basic.get.enqueue(queue, *ONE)]) == [5, 0, 5]


def test_launch_options_reach_the_driver(basic, queue):
    for _ in range(2):  # The first launch on a queue takes another path than the rest.
        out = buffer(queue, 8)
        basic.plain(queue, (2,), (2,), out, global_offset=(1,), g_times_l=True)
        assert contents(queue, out) == [0, 0, 2, 3, 4, 5, 0, 0]
    basic.add(queue, (0,), None, int32(1), allow_empty_ndrange=True).wait()
    assert ints(basic, queue, "counter") == [5]


def test_work_group_info_is_the_drivers(basic, queue):
    size = basic.add.get_work_group_info(cl.kernel_work_group_info.WORK_GROUP_SIZE, queue.device)
    assert 0 < size <= queue.device.max_work_group_size


def test_scalar_dtypes_convert_python_numbers(context, queue):
    source = """struct Pair { int a, b; };
        __device__ float sum = 1;
        KERNEL k(float *out, short n, float x, Pair p) { *out = sum += n * x + p.a - p.b; }"""
    kernel = Program(context, lowered(source)).build().k
    pair = numpy.array([(7, 3)], [("a", int32), ("b", int32)])[0]
    kernel.set_scalar_arg_dtypes([None, numpy.int16, numpy.float32, pair.dtype])
    out = buffer(queue, dtype=numpy.float32)
    kernel(queue, *ONE, out, -3, 0.5, pair)
    assert contents(queue, out, numpy.float32) == [3.5]
    for wrong in (1.5, 1 << 15):
        with pytest.raises(TypeError, match="argument 1 of 'k'"):
            kernel(queue, *ONE, out, wrong, 0.5, pair)
    with pytest.raises(TypeError, match="argument 2 of 'k'"):
        kernel(queue, *ONE, out, 1, None, pair)


def test_cpp_kernels_answer_to_demangled_names(context):
    source = """
        __device__ int g;
        __global__ void put(int v) { g = v; }
        __global__ void put(float v) { g = v; }
        __global__ void only(int (*v)[2]) { g = **v; }
        template <class T> __global__ void fill(T v) { g = v; }
        template __global__ void fill<short>(short);
        KERNEL __globargs_helper() {}
    """
    program = Program(context, lowered(source)).build()
    assert program.kernel("put(float)") is program.kernel("_Z3putf")
    assert program.only.function_name == "_Z4onlyPA2_i"
    assert program.kernel("fill<short>").function_name == "_Z4fillIsEvT_"
    assert len(program.all_kernels()) == 4
    with pytest.raises(globargs.Error, match=r"2 kernels are named 'put'.*put\(float\)"):
        program.kernel("put")
