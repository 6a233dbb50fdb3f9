"""The same modules go to every entry point, which must agree on them."""

import json
import os
import re
from typing import NamedTuple

import pytest

import globargs
from tests.chipstar.protocol import Host
from tests.layer.conftest import Layer
from tests.spirv.support import launch
from tests.support import drivers, tools
from tests.wrap import stand_in

DEBUG = ("-O1", "-g", "-Xclang", "-debug-info-kind=limited", "-Xclang", "-dwarf-version=5")
ALIASING = "--spirv-ext=+SPV_INTEL_memory_access_aliasing"


class Shape(NamedTuple):
    source: str
    """START is 3, and is a global or not."""
    expected: int | str
    """What the kernel stores, or a pattern for the refusal."""
    repair: str | None = None
    flags: tuple[str, ...] = ()
    translator: str = ""


SHAPES = {
    "clean": Shape("KERNEL k(long *o) { *o = START + 1; }", 4),
    "repeated edge": Shape(
        """NOINLINE __device__ long f(long x) { return x * x + get_global_id(0); }
        KERNEL k(long *o) { long v = START; switch (get_global_id(0)) {
            case 0: case 4: case 70: break; case 9: v = f(v); break; default: v = 2 * f(-v); }
            *o = v; }""",
        3,
        "phi_edges",
    ),
    "debug info in a loop": Shape(
        """KERNEL k(long *o) { long s = 0;
            _Pragma("nounroll") for (int i = 0; i < START + get_global_id(0); i++) s = s * 7 + i;
            *o = s; }""",
        9,
        flags=DEBUG,
    ),
    "aliasing hints": Shape(
        """static __device__ void f(long *__restrict a, long *__restrict b) { *a = 5; *a += *b; }
        KERNEL k(long *o) { *o = START; f(o + get_global_id(0), o + get_global_id(1) + 0 * *o);
            *o = START + 5; }""",
        8,
        translator=ALIASING,
    ),
    "generic pointer": Shape(
        """NOINLINE __device__ long f(long *p) { return p[get_global_id(0) + 1]; }
        KERNEL k(long *o) { long own[2] = {1, START}; *o = f(get_global_id(0) ? o : own); }""",
        3,
        "generic_pointers",
    ),
    "recursion": Shape(
        """NOINLINE __device__ long f(long n) { return n < 2 ? n : f(n - 1) * f(n - 2) + 1; }
        KERNEL k(long *o) { *o = f(START + get_global_id(0)); }""",
        2,
        "recursion",
    ),
    "malloc": Shape(
        """extern "C" __device__ void *malloc(size_t);
        KERNEL k(long *o) { long *volatile p = (long *)malloc(START * 8); p[2] = 5; *o = p[2]; }""",
        5,
        "heap",
    ),
    "a warp operation in a cycle": Shape(
        """__device__ bool __spirv_GroupAll(int scope, bool);
        NOINLINE __device__ long f(long n) {
            return __spirv_GroupAll(3, n < 2) ? n : f(n - 1) * f(n - 2) + 1; }
        KERNEL k(long *o) { *o = f(START + get_global_id(0)); }""",
        r"'f\(long\)' is recursive and reaches a warp or group operation.*move that",
    ),
    "recursion that no kernel reaches": Shape(
        """__device__ long f(long n) { return n < 2 ? n : f(n - 1) * f(n - 2) + 1; }
        KERNEL k(long *o) { *o = START; }""",
        3,
    ),
}


def attempt(action):
    try:
        return action()
    except globargs.Error as error:
        return str(error)


def through_wrap(folder, bitcode, shape, queue):
    toolchain = stand_in.install(folder / "bin")
    variables = {"COMPILER_PATH": str(toolchain), "STAND_IN_TRANSLATOR": shape.translator}
    (folder / "in.bc").write_bytes(bitcode)
    command = (toolchain / "clang", folder / "in.bc", "-o", folder / "out.spv")
    done = tools.cli("wrap", *command, env=os.environ | variables)
    if done.returncode:
        return done.stderr
    module = (folder / "out.spv").read_bytes()
    return Host(queue, module, executes=drivers.current() != "radeonsi").results("k", 1)[0]


@pytest.mark.drivers("llvmpipe", "radeonsi")
@pytest.mark.parametrize(
    "start", ["#define START 3", "__device__ long START = 3;"], ids=["", "global"]
)
@pytest.mark.parametrize("name", SHAPES)
def test_they_agree(tmp_path, driver, queue, name, start):
    from globargs.runtime import Program

    shape = SHAPES[name]
    bitcode = tools.compile_hip(f"{start}\n{shape.source}", *shape.flags, llvm=22)
    spirv = tools.translate(bitcode, *shape.translator.split(), llvm=22)

    def load(module):
        return launch(queue, Program(queue.context, module).build().k, 1, dtype="int64")[0]

    under_run = Layer(tmp_path, driver).python(spirv)
    (value,) = under_run.values
    answers = {
        "wrap": through_wrap(tmp_path, bitcode, shape, queue),
        "run": value if isinstance(value, str) else value[0],
        "Program, bitcode": attempt(lambda: load(bitcode)),
        "Program, SPIR-V": attempt(lambda: load(spirv)),
        "--target": attempt(lambda: load(globargs.lower(spirv, target="rusticl").module)),
    }
    inspected = tools.cli("inspect", "--target", "rusticl", "--json", "-", stdin=spirv)
    report = json.loads(inspected.stdout)
    if isinstance(shape.expected, str):
        (obstacle,) = report["obstacles"]
        answers["inspect"] = f"{obstacle['cause']}; {obstacle['remedy']}"
        answers["run, on stderr"] = under_run.errors
        answers["stats"] = tools.cli("stats", "--gpu", "navi21", "-", stdin=spirv).stderr
        assert [
            route for route, said in answers.items() if not re.search(shape.expected, said)
        ] == []
        assert inspected.returncode == 1
    else:
        assert {type(answer) for answer in answers.values()} == {int}, answers
        assert driver == "radeonsi" or answers == dict.fromkeys(answers, shape.expected)
        assert (inspected.returncode, report["obstacles"]) == (0, [])
        assert shape.repair in [None, *(repair["name"] for repair in report["repairs"])]


def test_a_module_that_needs_nothing_keeps_its_bytes():
    module = tools.translate(tools.compile_opencl("kernel void k(global int *o) { *o = 1; }"))
    assert globargs.lower(module, target="rusticl").module == module


def test_an_error_of_ours_is_not_blamed_on_the_input(monkeypatch):
    from globargs.plan import planner

    monkeypatch.setattr(planner, "make", lambda *_: {}["missing"])
    with pytest.raises(globargs.Error, match=r"internal error in globargs \(KeyError"):
        globargs.lower(tools.translate(tools.compile_hip("__device__ int n;")))
