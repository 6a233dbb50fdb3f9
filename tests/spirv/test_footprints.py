"""Which memory a kernel may read and write. Too little here is a wrong value on a card."""

import pytest

from globargs.spirv.analysis.footprints import READ, WRITE, footprints
from globargs.spirv.binary.index import Index
from tests.support import tools

BOTH = READ | WRITE
HELPERS = """
__attribute__((noinline)) global int *next(global int *p) { return p + 1; }
__attribute__((noinline)) void put(int *p) { *p = 1; }
typedef struct { global int *p; } Box;
"""
# The body of a kernel with `a`, `b` and `n`; and its use of loaded pointers, of `a` and of `b`.
CASES = [
    ("*a = *b;", (0, WRITE, READ)),
    ("a[b[0]] += 1;", (0, BOTH, READ)),
    ("*(n ? a : b) = 1;", (0, WRITE, WRITE)),
    (
        "for (ulong i = 0; i < n; i++) { *a = i; global int *t = a; a = b; b = t; }",
        (0, WRITE, WRITE),
    ),
    ("*next(b) = 1;", (0, 0, WRITE)),
    ("put(a);", (0, WRITE, 0)),
    ("atomic_inc(b);", (0, 0, BOTH)),
    ("vstore4(vload4(0, b), 0, a);", (0, WRITE, READ)),
    ("fract(as_float((int)n), (global float *)a);", (0, WRITE, 0)),
    ("*(global int *)(((ulong)a + 15) & ~15ul) = 1;", (0, WRITE, 0)),
    ("*(global int *)n = *a;", (WRITE, READ, 0)),
    ("*a = *((global Box *)b)->p;", (READ, WRITE, READ)),
    ("*((global Box *)b)->p = 1;", (WRITE, 0, READ)),
    ("*(global int *)*(global ulong *)b = 1;", (WRITE, 0, READ)),
    ("*(global int *)0x7f0012345000ul = 1;", (WRITE, 0, 0)),
    ("global int *both[] = {a, b}; *both[n] = 1;", (WRITE, 0, 0)),
]


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_each_access_is_traced_to_its_pointer(level):
    kernels = (
        f"kernel void k{number}(global int *a, global int *b, ulong n) {{ {body} }}\n"
        for number, (body, _) in enumerate(CASES)
    )
    module = tools.translate(tools.compile_opencl(HELPERS + "".join(kernels), level))
    found = footprints(Index(module))
    assert [(body, tuple(found[f"k{n}"][:3])) for n, (body, _) in enumerate(CASES)] == CASES
