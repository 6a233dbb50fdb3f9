"""What a host cannot judge about recursion: barriers, warps, overflow and the stack's size."""

import ctypes
import re
import warnings

import numpy
import pytest

import globargs
from globargs.runtime import Program
from globargs.spirv.binary.index import Index
from globargs.spirv.binary.outline import Outline
from globargs.spirv.ir.program import Program as Code
from tests.layer.conftest import Layer
from tests.spirv import kernels
from tests.support import passes, tools

ITEMS = 128
BARRIERS = """
NOINLINE __device__ int triangle(int n) { return n ? n + (triangle(n - 1) ^ 1) : 0; }
NOINLINE __device__ void meet() { barrier(1); }
// All threads get to each barrier, some of them at another depth or after a detour.
NOINLINE __device__ int fold(int *tile, int width, int detour) {
    int lane = get_local_id(0);
    if (detour) return fold(tile, width, detour - 1) ^ detour;
    if (!width) return tile[0];
    int sum = lane < width ? tile[lane] + tile[lane + width] + triangle(lane % 5) : 0;
    barrier(1);
    if (lane < width) tile[lane] = sum;
    meet();
    return 3 * fold(tile, width / 2, (lane + width) % 3) + sum;
}
KERNEL k(int *data) {
    __shared__ int tile[128];
    tile[get_local_id(0)] = data[get_global_id(0)];
    barrier(1);
    data[get_global_id(0)] = fold(tile, 64, 0);
}"""
DEEP = """
NOINLINE __device__ void spoil(volatile long *own, long n) { own[0] = own[3] = n; }
NOINLINE __device__ long descend(long n) {
    long own[4];
    spoil(own, n);
    return n ? descend(n - 1) * 3 % 1001 + own[3] : 1;
}
NOINLINE __device__ long on_the_way(long n) { return descend(n) + 1; }
"""
GUARDED = """
KERNEL k(long *data) {
    volatile long before[8], after[8];
    long id = get_global_id(0), depth = data[id];
    before[depth % 8] = after[depth % 8] = 5;
    long result = on_the_way(depth);
    data[id] = result + before[depth % 8] - after[depth % 8];
}"""
WARP = """
NOINLINE int triangle(int n) { return n ? n + (triangle(n - 1) ^ 1) : 0; }
__attribute__((overloadable, convergent)) int __spirv_GroupIAdd(int, int, int);
__attribute__((intel_reqd_sub_group_size(32))) kernel void k(global int *data) {
    data[get_global_id(0)] = __spirv_GroupIAdd(3, 0, triangle(data[get_global_id(0)]));
}""".replace("NOINLINE", "__attribute__((noinline))")


def triangle(n):
    return n + (triangle(n - 1) ^ 1) if n else 0


def descend(n):
    return descend(n - 1) * 3 % 1001 + n if n else 1


def folded(tile):
    """What each thread of a block gets from `fold`."""
    levels, lanes = [], numpy.arange(ITEMS)
    for width in (64 >> n for n in range(7)):
        sums = numpy.zeros(ITEMS, int)
        sums[:width] = tile[:width] + tile[width : 2 * width]
        sums[:width] += [triangle(lane % 5) for lane in range(width)]
        levels.append((width, tile := sums))
    result = tile[0]
    for width, sums in reversed(levels):
        result = 3 * (result ^ numpy.array([0, 1, 1 ^ 2])[(lanes + width) % 3]) + sums
    return result.tolist()


@pytest.mark.drivers("llvmpipe")
@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_barriers_in_a_cycle(queue, monkeypatch, level):
    kernel = kernels.build(queue, tools.compile_hip(BARRIERS, level))
    for seed in range(3):
        monkeypatch.setenv("AMD_CARD_SEED", str(seed))
        data = numpy.random.default_rng(seed).integers(0, 100, (2, ITEMS), "i4")
        expected = list(map(folded, data))
        kernels.launch(queue, kernel, (ITEMS,), data, blocks=2)
        assert data.tolist() == expected


@pytest.mark.drivers("llvmpipe")
def test_a_warp_operation_after_recursion(queue):
    data = numpy.arange(64, dtype="i4") % 7
    expected = numpy.array(list(map(triangle, data))).reshape(2, 32).sum(1).repeat(32)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        kernel = kernels.build(queue, tools.compile_opencl(WARP))
    kernels.launch(queue, kernel, (64,), data)
    assert data.tolist() == expected.tolist()


@pytest.mark.drivers("llvmpipe")
@pytest.mark.parametrize(("size", "deepest"), [(None, 25), ("16k", 250)])
def test_only_a_thread_that_overflows_ends_and_it_says_why(queue, capfd, size, deepest):
    program = Program(queue.context, tools.compile_hip(DEEP + GUARDED), stack_size=size).build()
    depths = [0, deepest, 3 * deepest, 1, 10**9, 7, deepest - 1, 2]
    data = numpy.array(depths)
    kernels.launch(queue, program.k, (len(depths),), data)
    assert data.tolist() == [descend(n) + 1 if n <= deepest else n for n in depths]
    queue.finish()
    ctypes.CDLL(None).fflush(None)
    said = rf"'descend\(long\)' overflowed the stack of {16384 if size else 2048} bytes; set "
    assert len(re.findall(said + "GLOBARGS_STACK_SIZE", capfd.readouterr().out)) == 2


@pytest.mark.drivers("llvmpipe")
def test_run_takes_both_sizes_from_the_environment_in_spite_of_its_cache(tmp_path, driver):
    source = f"""{DEEP} extern "C" __device__ void *malloc(size_t);
        KERNEL k(volatile long *o) {{
            void *volatile block = malloc(5000);
            *o = block ? -1 : -2;
            *o *= descend(100 + get_global_id(0));
        }}"""
    layer, module = Layer(tmp_path, driver), tools.translate(tools.compile_hip(source))
    assert layer.python(module).values == [[-1, -1]]
    sized = layer.python(module, GLOBARGS_STACK_SIZE="8k", GLOBARGS_HEAP_SIZE="4k")
    assert sized.values == [[-2 * descend(100)] * 2]


def test_the_option_overrides_the_variable(monkeypatch):
    monkeypatch.setenv("GLOBARGS_STACK_SIZE", "3k")
    module = tools.translate(tools.compile_hip(DEEP + GUARDED))
    for options, size in ((), b"3072"), (("--stack-size", "5000"), b"5000"):
        done = tools.cli("lower", "--target", "rusticl", *options, "-", "-o", "-", stdin=module)
        text = tools.spirv_dis(done.stdout).encode()
        assert b"OpTypeArray %uchar %uint_" + size in text


@pytest.mark.parametrize("size", ["", "0", "-1", "1.5k", "121k", "9" * 5000, "٣k", 2.5, True])
def test_a_bad_size_is_refused(size):
    with pytest.raises(globargs.Error, match=r"the stack size is .* not a size from 64 to 120k"):
        globargs.lower(tools.compile_hip(DEEP), target="rusticl", stack_size=size)


def test_run_refuses_a_bad_variable_at_once(monkeypatch):
    monkeypatch.setenv("GLOBARGS_HEAP_SIZE", "lots")
    done = tools.cli("run", "true")
    assert done.returncode
    assert done.stderr.count("\n") == 1
    assert "GLOBARGS_HEAP_SIZE is 'lots'" in done.stderr


def test_code_outside_a_cycle_is_not_changed():
    plain = """NOINLINE __device__ long helper(long x) { return x * x + 1; }
        NOINLINE __device__ long f(long n) { return n ? helper(f(n - 1)) % 7 : 1; }
        KERNEL deep(long *o) { *o = f(*o); }
        KERNEL flat(long *o) { *o = helper(*o); }"""
    before = tools.translate(tools.compile_hip(plain))
    after = passes.run("recursion", before).module.to_bytes()

    old, new = (Code(Outline(Index(module))) for module in (before, after))
    changed = [f for f in old.outline.bodies if old.function(f).words() != new.function(f).words()]
    assert set(map(old.outline.name, changed)) == {"_Z1fl", "deep"}


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (
            "int f(int n) { int *p = (int *)__builtin_alloca(n); *p = n;"
            "return n ? f(*p - 1) : 1; }"
            "kernel void k(global int *o) { *o = f(*o); }",
            "has an array of variable length",
        ),
        (
            "int f(image2d_t a, image2d_t b, int n) {"
            "return n ? f(b, a, n - 1) * get_image_width(a) : 1; }"
            "kernel void k(global int *o, image2d_t a, image2d_t b) { *o = f(a, b, *o); }",
            "keeps a value with no size",
        ),
    ],
    ids=["array", "image"],
)
def test_what_has_no_place_in_a_frame_is_refused(source, cause):
    bitcode = tools.compile_opencl(source, "-O0", "-w")
    module = tools.translate(bitcode, "--spirv-ext=+SPV_INTEL_variable_length_array")
    with pytest.raises(globargs.Error, match=f"'f' is recursive and {cause}"):
        globargs.lower(module, target="rusticl")
