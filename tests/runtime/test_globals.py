import numpy
import pyopencl as cl
import pytest
from numpy import int32

import globargs
from globargs.runtime import Program
from tests.runtime.modules import BASIC, ONE, buffer, contents, ints, lowered, spirv
from tests.support import tools


def test_globals_start_with_their_initial_values(program, queue):
    assert ints(program, queue, "counter") == [5]
    assert ints(program, queue, "coef") == [1, 2, 3, 4]
    assert ints(program, queue, "zeros") == [0] * 3000
    assert program.globals["bytes"].read(queue).tolist() == [1, 2, 3, 4, 5, 6, 7]


def test_kernels_see_writes_and_reads_see_kernels(program, queue):
    program.globals["coef"].write(queue, numpy.array([100, 200], int32), offset=4)
    for _ in range(3):
        program.add(queue, (1000,), None, int32(2))
    assert ints(program, queue, "counter") == [5 + 3 * 250 * 2 * (1 + 100 + 200 + 4)]


def test_a_partial_write_leaves_its_neighbours(program, queue):
    variable = program.globals["bytes"]
    variable.write(queue, b"\xaa\xbb\xcc", 3)
    assert variable.read(queue).tobytes() == b"\1\2\3\xaa\xbb\xcc\7"
    assert variable.read(queue, numpy.uint16, count=1, offset=3).tolist() == [0xBBAA]


def test_reset_restores_values_and_zeros(program, queue):
    program.dirty(queue, *ONE)
    assert ints(program, queue, "zeros")[-1] == 8
    program.reset(queue)
    assert ints(program, queue, "zeros")[-1] == 0
    assert program.globals["ns::total"].read(queue, numpy.int64).tolist() == [-1]
    assert program.globals["bytes"].read(queue)[6] == 7


def test_empty_transfers_return_events(program, queue):
    variable = program.globals["counter"]
    assert isinstance(variable.write(queue, b"", 4), cl.Event)
    assert variable.read(queue, int32, offset=4).size == 0


def test_a_strided_array_is_written_in_index_order(basic, queue):
    basic.globals["coef"].write(queue, numpy.arange(4, dtype=int32).reshape(2, 2).T)
    assert ints(basic, queue, "coef") == [0, 2, 1, 3]


def test_the_mapping_lists_symbols_and_knows_demangled_names(basic):
    assert list(basic.globals) == ["_ZN2ns5totalE", "bytes", "coef", "counter", "zeros"]
    assert basic.globals["ns::total"].name == "_ZN2ns5totalE"
    assert basic.globals["zeros"].size == 12000
    assert "ns::total" in basic.globals
    assert basic.globals.get("missing") is None
    with pytest.raises(KeyError, match=r"no global is named 'total'.*'ns::total'") as caught:
        basic.globals["total"]
    assert isinstance(caught.value, globargs.Error)


def test_an_ambiguous_name_is_refused_with_the_choices(context, queue):
    source = """KERNEL k(int *out) {
        { static __device__ int n = 1; out[0] = n++; }
        { static __device__ int n = 2; out[1] = n++; }
    }"""
    program = Program(context, lowered(source)).build()
    with pytest.raises(globargs.Error, match="2 globals are named 'k::n'; use '_ZZ1kE1n'"):
        program.globals.get("k::n")
    assert ints(program, queue, "_ZZ1kE1n_0") == [2]


@pytest.mark.parametrize(
    ("action", "kind", "message"),
    [
        (lambda g, q: g.write(q, numpy.zeros(4)), ValueError, "32 bytes at offset 0 do not fit"),
        (lambda g, q: g.write(q, int32(1), 13), ValueError, "'coef', which has 16"),
        (lambda g, q: g.write(q, int32(1), -4), ValueError, "negative"),
        (lambda g, q: g.write(q, int32(1), 1.0), TypeError, "integer"),
        (lambda g, q: g.write(q, [1, 2]), TypeError, "numpy array"),
        (lambda g, q: g.write(q, numpy.array([None])), TypeError, "dtype object"),
        (lambda g, q: g.write(q, numpy.ones(1, ">i4")), TypeError, "dtype >i4"),
        (lambda g, q: g.write(None, int32(1)), TypeError, "CommandQueue"),
        (lambda g, q: g.read(q, int32, 5), ValueError, "20 bytes"),
        (lambda g, q: g.read(q, int32, -1), ValueError, "negative"),
        (lambda g, q: g.read(q, int32, offset=20), ValueError, "offset 20"),
        (lambda g, q: g.read(q, int32, offset=2), ValueError, "no whole number"),
        (lambda g, q: g.read(q, "nonsense"), TypeError, "not a numpy dtype"),
        (lambda g, q: g.enqueue_read(q, numpy.zeros(4, int32)[::2]), TypeError, "contiguous"),
    ],
)
def test_a_bad_transfer_is_refused_and_changes_nothing(basic, queue, action, kind, message):
    with pytest.raises(kind, match=message) as caught:
        action(basic.globals["coef"], queue)
    assert isinstance(caught.value, globargs.Error)
    assert ints(basic, queue, "coef") == [1, 2, 3, 4]


def test_programs_do_not_share_globals(context, basic, queue):
    other = Program(context, lowered(BASIC)).build()
    other.globals["counter"].write(queue, int32(9))
    assert (ints(basic, queue, "counter"), ints(other, queue, "counter")) == ([5], [9])


@pytest.mark.parametrize("llvm", [19, 22])
def test_a_constant_that_the_host_writes_is_not_folded(context, queue, llvm):
    source = "__constant__ int scale = 3; KERNEL k(int *out) { *out = scale; }"
    module = tools.translate(tools.compile_hip(source, llvm=llvm), llvm=llvm)
    program, out = Program(context, module).build(), buffer(queue)
    program.globals["scale"].write(queue, int32(8))
    program.k(queue, *ONE, out)
    assert contents(queue, out) == [8]


@pytest.mark.drivers("pocl")
def test_kept_and_converted_globals_work_side_by_side(context, queue):
    module = globargs.lower(spirv(BASIC), keep=["coef"]).module
    program = Program(context, module, lower=False).build()
    program.globals["coef"].write(queue, int32(50))
    program.add(queue, *ONE, int32(1))
    assert ints(program, queue, "counter") == [55]
    program.reset(queue)
    program.add(queue, *ONE, int32(1))
    assert ints(program, queue, "counter") == [6]


@pytest.mark.drivers("pocl")
def test_a_kept_constant_can_be_read_but_not_written(context, queue):
    source = """static const __device__ int table[3] = {4, 5, 6};
        KERNEL k(int *out) { *out = table[*out]; }"""
    program = Program(context, spirv(source), lower=False).build()
    program.reset(queue)
    assert ints(program, queue, "table") == [4, 5, 6]
    with pytest.raises(globargs.Error, match="'table' is a constant"):
        program.globals["table"].write(queue, int32(1))


def test_a_users_name_may_look_like_ours(context, queue, driver):
    source = """__device__ int __globargs_pack = 3, __globargs_copy = 4;
        KERNEL k() { __globargs_pack += __globargs_copy; }
        KERNEL __globargs_locate() {}"""
    program = Program(context, spirv(source), lower=driver != "pocl").build()
    program.k(queue, *ONE)
    assert [ints(program, queue, name) for name in program.globals] == [[4], [7]]


@pytest.mark.drivers("pocl")
def test_a_reset_restores_an_address_in_a_kept_global(context, queue):
    source = "global int x = 1; global int *global p = &x; kernel void k() { *p += 1; }"
    program = Program(context, tools.translate(tools.compile_opencl(source)), lower=False).build()
    program.globals["p"].write(queue, numpy.uint64(0))
    program.reset(queue)
    assert program.globals["p"].read(queue, numpy.uint64) == program.globals["x"].address(queue)
    program.k(queue, *ONE)
    assert ints(program, queue, "x") == [2]


@pytest.mark.drivers("pocl")
def test_an_exported_constant_is_lowered_or_else_never_written(context, queue):
    # With nothing else that calls for lowering. PoCL keeps it in read-only pages.
    source = "global const int t[2] = {3, 4}; kernel void k(global int *out) { *out = t[*out]; }"
    module, out = tools.translate(tools.compile_opencl(source)), buffer(queue)
    kept = Program(context, module, lower=False).build()
    with pytest.raises(globargs.Error, match="'t' is a constant"):
        kept.globals["t"].write(queue, int32(1))
    kept.reset(queue)
    assert ints(kept, queue, "t") == [3, 4]
    program = Program(context, module).build()
    program.globals["t"].write(queue, int32(8))
    program.k(queue, *ONE, out)
    assert contents(queue, out) == [8]
