"""A user event holds back the earlier command, so a missing dependency shows every time."""

import threading
import time
import weakref
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import numpy
import pyopencl as cl
import pytest
from numpy import int32

import globargs
from globargs.runtime import Program
from tests.runtime.modules import BASIC, ONE, buffer, contents, ints, lowered, python

OUT_OF_ORDER = cl.command_queue_properties.OUT_OF_ORDER_EXEC_MODE_ENABLE


@pytest.fixture(params=["two in-order", "one out-of-order", "two out-of-order"])
def queues(request, context):
    properties = 0 if "in-order" in request.param else OUT_OF_ORDER
    first = cl.CommandQueue(context, properties=properties)
    second = first if "one" in request.param else cl.CommandQueue(context, properties=properties)
    return first, second


@contextmanager
def gate(context, *queues):
    """A wait list that ends once the queues have had time to run whatever is free to run."""
    event = cl.UserEvent(context)
    try:
        yield [event]
        for queue in queues:
            queue.flush()
        time.sleep(0.02)
    finally:
        event.set_status(cl.command_execution_status.COMPLETE)


def test_a_launch_waits_for_a_write(program, context, queues):
    first, second = queues
    out = buffer(first, 3)
    program.get(second, *ONE, out, int32(0)).wait()
    with gate(context, second) as later:
        value = numpy.array([77], int32)
        program.globals["counter"].write(first, value, wait_for=later)
        value[0] = -1
        launches = [program.get(second, *ONE, out, int32(slot)) for slot in (1, 2)]
    assert contents(second, out, wait_for=launches) == [5, 77, 77]


def test_a_read_waits_for_every_launch(program, context, queues):
    first, second = queues
    program.add(first, *ONE, int32(1)).wait()
    ints(program, second, "counter")
    out = numpy.zeros(1, int32)
    with gate(context, second) as later:
        program.add(first, *ONE, int32(10), wait_for=later)
        program.add(second, *ONE, int32(100))
        read = program.globals["counter"].enqueue_read(second, out)
    read.wait()
    assert out.tolist() == [116]


def test_a_write_and_a_reset_wait_for_a_launch(program, context, queues):
    first, second = queues
    out = buffer(first)
    with gate(context, second) as later:
        launch = program.get(first, *ONE, out, int32(0), wait_for=later)
        program.globals["counter"].write(second, int32(9))
    assert contents(first, out, wait_for=[launch]) == [5]
    with gate(context, second) as later:
        program.add(first, *ONE, int32(1), wait_for=later)
        program.reset(second)
    assert ints(program, first, "counter") == [5]


def test_a_read_waits_for_a_write_and_for_a_repeated_launch(basic, context, queue):
    other, out = cl.CommandQueue(context), numpy.zeros((2, 1), int32)
    with gate(context, other) as later:
        basic.globals["counter"].write(queue, int32(20), wait_for=later)
        basic.globals["counter"].enqueue_read(other, out[0])
    basic.add(queue, *ONE, int32(1)).wait()
    with gate(context, other) as later:
        basic.add(queue, *ONE, int32(2), wait_for=later)
        read = basic.globals["counter"].enqueue_read(other, out[1])
    read.wait()
    assert out.tolist() == [[20], [23]]


def test_launches_on_different_queues_do_not_wait_for_each_other(basic, context, queue):
    with gate(context) as later:
        held = basic.add(queue, *ONE, int32(1), wait_for=later)
        basic.add(cl.CommandQueue(context), *ONE, int32(1)).wait()
        assert held.command_execution_status != cl.command_execution_status.COMPLETE
    assert ints(basic, queue, "counter") == [7]


def test_threads_can_share_a_kernel(basic, context, queue, monkeypatch):
    threads, launches = 4, 50
    set_arg = cl.Kernel.set_arg

    def set_arg_and_yield(*arguments):
        set_arg(*arguments)
        time.sleep(0)

    monkeypatch.setattr(cl.Kernel, "set_arg", set_arg_and_yield)

    def work(number):
        own = cl.CommandQueue(context) if number % 2 else queue
        out = buffer(own, launches)
        for slot in range(launches):
            basic.get(own, *ONE, out, int32(slot))
            basic.globals["zeros"].write(own, int32(slot + 1), 4 * (number * launches + slot))
        return contents(own, out)

    with ThreadPoolExecutor(threads) as pool:
        assert list(pool.map(work, range(threads))) == [[5] * launches] * threads
    assert ints(basic, queue, "zeros")[: threads * launches] == [*range(1, launches + 1)] * threads


@pytest.mark.parametrize("memory", ["svm", "device_address", "buffer"])
def test_storage_outlives_launches_and_is_then_freed(context, queue, memory):
    program, out = Program(context, lowered(BASIC), memory=memory).build(), buffer(queue)
    storage = weakref.ref(program._instances.all[0].storage)
    with gate(context) as later:
        program.get(queue, *ONE, out, int32(0), wait_for=later)
        del program
        assert storage() is not None
    assert contents(queue, out) == [5]
    deadline = time.monotonic() + 30
    while storage() is not None and time.monotonic() < deadline:
        time.sleep(0.01)
    assert storage() is None


@pytest.mark.drivers
def test_a_process_can_exit_with_launches_in_flight():
    script = """if True:
        import sys, numpy, pyopencl as cl
        from globargs.runtime import Program
        context = cl.create_some_context(interactive=False)
        queue = cl.CommandQueue(context)
        program = Program(context, sys.stdin.buffer.read()).build()
        program.add(queue, (4096,), None, numpy.int32(1)).wait()
        for _ in range(200):
            program.add(queue, (4096,), None, numpy.int32(1))
        queue.flush()
        print("leaving")
    """
    assert python(script, lowered(BASIC)) == ("leaving\n", "")


@pytest.mark.drivers("llvmpipe")
def test_a_failed_command_fails_a_read_that_waits_for_it_and_no_later_one(basic, context, queue):
    other, doomed = cl.CommandQueue(context), cl.UserEvent(context)
    threading.Timer(0.1, doomed.set_status, [-1]).start()
    with pytest.raises(globargs.Error, match="could not read 'counter'"):
        basic.globals["counter"].read(other, wait_for=[doomed])
    assert ints(basic, queue, "counter") == [5]
