"""Nothing executes on Mesa's shim, but rusticl logs each move of memory to the GPU."""

import pytest
from numpy import int32

from globargs.runtime import Program
from tests.runtime.modules import BASIC, LINKED, ONE, buffer, lowered, python

pytestmark = pytest.mark.drivers("radeonsi")

# Mapping memory moves it to the host. `follow` has no implicit argument, so only a declaration
# can make its launch move the memory back.
SCRIPT = """if True:
    import ctypes, os, sys, pyopencl as cl
    from globargs.runtime import Program, native
    if os.environ["DECLARE"] == "no":
        native.declare_resident = lambda *arguments: None
    context = cl.create_some_context(interactive=False)
    queue = cl.CommandQueue(context)
    program = Program(context, sys.stdin.buffer.read()).build()
    out = cl.Buffer(context, cl.mem_flags.READ_WRITE, 8)
    program.follow(queue, (1,), None, out, out).wait()

    def launch_after_mapping(label, svm):
        with svm.map_rw(queue):
            pass
        queue.finish()
        os.write(2, f"<{label}>".encode())
        program.follow(queue, (1,), None, out, out).wait()
        os.write(2, f"</{label}>".encode())

    def at(address):
        return cl.SVM((ctypes.c_char * 4).from_address(address))

    (base,) = program._instances.all[0].storage.base_addresses()
    launch_after_mapping("unasked", at(base))
    launch_after_mapping("asked", at(program.globals["values"].address(queue)))
    own = cl.SVMAllocation(context, 4096, 0, cl.svm_mem_flags.READ_WRITE)
    launch_after_mapping("unnamed", own)
    program.set_resident([own])
    launch_after_mapping("named", own)
    launch_after_mapping("still", at(base))
    program.set_resident([])
    launch_after_mapping("released", own)
"""
STEPS = ("unasked", "asked", "unnamed", "named", "still", "released")
HOLDS_NO_ADDRESS = "__device__ int values[4]; KERNEL follow(int **in, int *out) { *out = **in; }"


def migrations(source, declare):
    _, log = python(SCRIPT, lowered(source), RUSTICL_DEBUG="memory", DECLARE=declare)
    return {s for s in STEPS if "to Device" in log.split(f"<{s}>")[1].split(f"</{s}>")[0]}


def test_memory_behind_stored_addresses_is_resident():
    assert migrations(LINKED, "yes") == {"unasked", "asked", "named", "still"}


def test_it_is_not_resident_without_the_declaration():
    assert migrations(LINKED, "no") == set()


def test_globals_become_resident_once_the_host_has_an_address():
    assert migrations(HOLDS_NO_ADDRESS, "yes") == {"asked", "named", "still"}


def test_every_kind_of_memory_binds_and_launches(program, queue):
    program.globals["coef"].write(queue, int32(1))
    program.add(queue, (64,), None, int32(1))
    launch = program.get(queue, *ONE, buffer(queue), int32(0))
    assert program.globals["zeros"].read(queue, int32).shape == (3000,)
    assert launch.command_execution_status == 0


def test_a_snapshot_says_so_when_nothing_ran(context, queue):
    program = Program(context, lowered(BASIC, snap=True)).build()
    program.add(queue, *ONE, int32(1))
    assert not program.add.snapshot(queue).ran
