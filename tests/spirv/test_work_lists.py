"""Recursive sums, and functions that only look like them."""

import numpy
import pytest

import globargs
from tests.spirv import kernels
from tests.support import tools

# The type, what the function makes of the results a and b and of its own x, and the same in Python.
SUMS = {
    "add": ("unsigned", "a + b + x", lambda a, b, x: (a + b + x) % 2**32),
    "xor": ("unsigned", "a ^ x ^ b", lambda a, b, x: a ^ b ^ x),
    "product": ("unsigned", "a * b * (x | 1)", lambda a, b, x: a * b * (x | 1) % 2**32),
    "and": ("unsigned", "a & b", lambda a, b, _: a & b),
    "or": ("unsigned", "a | b", lambda a, b, _: a | b),
    "least": ("int", "min(a, b)", lambda a, b, _: min(a, b)),
    "most": ("int", "max(a, b)", lambda a, b, _: max(a, b)),
    "least unsigned": ("unsigned", "min(a, b)", lambda a, b, _: min(a, b)),
    "most unsigned": ("unsigned", "max(a, b)", lambda a, b, _: max(a, b)),
}
OTHERS = {
    "twice": ("unsigned", "a + b + a", lambda a, b, _: (2 * a + b) % 2**32),
    "sometimes dropped": (
        "unsigned",
        "x & 2 ? a + b : a",
        lambda a, b, x: (a + b * (x >> 1 & 1)) % 2**32,
    ),
    "two operations": ("unsigned", "(a ^ b) + x", lambda a, b, x: ((a ^ b) + x) % 2**32),
    "difference": ("unsigned", "a - b", lambda a, b, _: (a - b) % 2**32),
    "tested": (
        "unsigned",
        "a & 1 ? a + b : b + a + x",
        lambda a, b, x: (a + b + x * (~a & 1)) % 2**32,
    ),
}
CASES = SUMS | OTHERS
FUNCTION = """
__attribute__((noinline)) TYPE NAME(int depth, unsigned x) {
    if (!depth) return (TYPE)(x * 2654435761u | 1);
    TYPE a = NAME(depth - 1, 2 * x), b = NAME(depth - 1, 2 * x + 1);
    return RESULT;
}"""


def source(cases):
    text, stores = "", ""
    for number, (kind, result, _) in enumerate(cases):
        text += (
            FUNCTION.replace("TYPE", kind).replace("NAME", f"f{number}").replace("RESULT", result)
        )
        stores += f"out[{len(cases)} * id + {number}] = f{number}(id % 5, id);"
    return f"{text} kernel void k(global long *out) {{ int id = get_global_id(0); {stores} }}"


def expected(case, depth, x):
    kind, _, join = case
    if not depth:
        leaf = x * 2654435761 % 2**32 | 1
        return leaf - 2**32 if kind == "int" and leaf >= 2**31 else leaf
    return join(expected(case, depth - 1, 2 * x), expected(case, depth - 1, 2 * x + 1), x)


@pytest.mark.parametrize("name", CASES)
def test_only_a_true_sum_gets_a_list(name):
    module = tools.translate(tools.compile_opencl(source([CASES[name]]), "-O0"))
    repairs = globargs.lower(module, target="rusticl").report["repairs"]
    assert ("work_lists" in [repair["name"] for repair in repairs]) == (name in SUMS)


@pytest.mark.drivers("llvmpipe")
@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_values(queue, level):
    found = numpy.zeros((10, len(CASES)), "i8")
    kernel = kernels.build(queue, tools.compile_opencl(source(CASES.values()), level))
    kernels.launch(queue, kernel, (len(found),), found)
    assert found.tolist() == [[expected(c, n % 5, n) for c in CASES.values()] for n in range(10)]
