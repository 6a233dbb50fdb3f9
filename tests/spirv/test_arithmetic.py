"""Float arithmetic that Mesa would round or reorder, against exact fractions."""

import math
import random
import re
from fractions import Fraction

import numpy
import pytest

from benchmarks import amd_code
from tests.spirv import kernels
from tests.support import tools

pytestmark = pytest.mark.drivers("llvmpipe")

REMAINDERS = """
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
kernel void k(global T *x, global T *y, global T *out, global Q *quotient) {
    size_t n = get_global_id(0), count = get_global_size(0);
    out[n] = fmod(x[n], y[n]);
    out[count + n] = remainder(x[n], y[n]);
    out[2 * count + n] = remquo(x[n], y[n], quotient + n);
}"""


def operands(dtype):
    """Edge cases with each other, any bits, near neighbours, and multiples of half the divisor."""
    chooser, info = numpy.random.default_rng(1), numpy.finfo(dtype)
    edges = [
        0,
        -0.0,
        1,
        -3,
        0.7,
        2,
        info.max,
        info.tiny,
        info.smallest_subnormal,
        -math.inf,
        math.nan,
    ]
    edges = numpy.array([*edges, 3 * info.smallest_subnormal], dtype)
    noise = numpy.frombuffer(chooser.bytes(2 * 200 * dtype.itemsize), dtype).reshape(2, -1)
    near = (chooser.normal(size=(2, 200)) * 4.0 ** chooser.integers(0, 5, (2, 200))).astype(dtype)
    whole = chooser.integers(1, 20, 96)
    halves = numpy.array([whole * chooser.integers(-100, 100, 96), 2 * whole], dtype)
    pairs = numpy.array(numpy.meshgrid(edges, edges)).reshape(2, -1)
    return numpy.concatenate([pairs, noise, near, halves], axis=1)


def divided(x, y):
    """What fmod and remainder give, and the low bits of the second's quotient."""
    if not math.isfinite(x) or math.isnan(y) or not y:
        return math.nan, math.nan, 0
    quotient = round(Fraction(x) / Fraction(y)) if math.isfinite(y) else 0
    return math.fmod(x, y), math.remainder(x, y), abs(quotient) % 128 * (-1 if quotient < 0 else 1)


@pytest.mark.parametrize(("name", "dtype"), [("half", "f2"), ("float2", "f4"), ("double", "f8")])
def test_remainders_are_exact(queue, name, dtype):
    x, y = operands(numpy.dtype(dtype))
    lanes = 2 if name.endswith("2") else 1
    module = tools.compile_opencl(REMAINDERS, f"-DT={name}", "-DQ=int" + "2" * (lanes - 1))
    found, quotients = numpy.zeros((3, len(x)), dtype), numpy.zeros(len(x), "i4")
    kernel, blocks = kernels.build(queue, module), len(x) // lanes // 32
    kernels.launch(queue, kernel, (32,), x, y, found, quotients, blocks=blocks)
    truncated, nearest, low_bits = zip(*map(divided, x.tolist(), y.tolist()), strict=True)
    for row, wanted in zip(found.tolist(), (truncated, nearest, nearest), strict=True):
        assert list(map(repr, row)) == list(map(repr, wanted))
    assert tuple(quotients) == low_bits


ORDER = """
KERNEL k(float *v) {
    float product = v[0] * v[1], sum = v[2] + product;
    v[8] = sum - product;
    v[9] = v[3] * 3 * 11;
    v[10] = v[4] * v[0] + v[4] * v[2] - v[4] * v[0];
    v[11] = 100 - v[1] * v[1], v[12] = v[5] * v[1] - 1;
}"""


@pytest.mark.parametrize("language", ["Unknown", "OpenCL_CPP"], ids=["HIP", "SYCL"])
def test_sums_beside_products_keep_their_order(queue, language):
    text = tools.spirv_dis(tools.translate(tools.compile_hip(ORDER)))
    module = tools.spirv_as(re.sub(r"OpSource \w+", f"OpSource {language}", text), version="1.4")
    values = numpy.array([2**24, 4, 1, 1.7, 1, 3, *[0] * 7], "f4")
    third, product = values[3], values[3] * numpy.float32(3) * numpy.float32(11)
    assert product != third * numpy.float32(33)
    kernels.launch(queue, kernels.build(queue, module), (1,), values)
    assert values[8:].tolist() == [0, product, 0, 84, 11]


def expression(chooser, depth, has_sums):
    """Beside a sum, one factor is a power of two, so that fusing changes nothing."""
    if not depth:
        return chooser.choice(["v[0]", "v[1]", "v[2]", "v[3]", "F(3)", "F(12582912)"])
    left, right = (expression(chooser, chooser.randrange(depth), has_sums) for _ in range(2))
    if not has_sums:
        return f"({left} * {right})"
    terms = (chooser.choice([term, f"{term} * v[4]", f"F(2) * {term}"]) for term in (left, right))
    return f"({chooser.choice('+-').join(terms)})"


@pytest.mark.parametrize(("name", "dtype"), [("float", "f4"), ("double", "f8")])
def test_random_sums_and_products_are_rounded_as_written(queue, name, dtype):
    chooser = random.Random(1)
    texts = [expression(chooser, 4 if n % 4 else 2, has_sums=n % 4) for n in range(100)]
    body = "".join(f"out[{n}] = {text};" for n, text in enumerate(texts))
    module = tools.compile_hip(
        f"KERNEL k(F *out, const F *__restrict v) {{ {body} }}", f"-DF={name}"
    )
    values, found = numpy.array([0.1, -1.7e7, 3.3e-3, 7.7, 4], dtype), numpy.zeros(100, dtype)
    kernels.launch(queue, kernels.build(queue, module), (1,), found, values)
    assert found.tolist() == [eval(text, {"v": values, "F": values.dtype.type}) for text in texts]


@pytest.mark.drivers("radeonsi")
@pytest.mark.parametrize(
    ("flag", "is_fused"),
    [("-ffp-contract=fast", True), ("-ffp-contract=off", False), ("-ffast-math", True)],
)
def test_a_product_is_fused_with_a_sum_if_the_source_allows_it(flag, is_fused):
    source = "KERNEL k(float *v) { v += get_global_id(0); v[0] = v[1] - v[2] * v[3]; }"
    bitcode = tools.compile_hip(source, flag)
    for module in bitcode, tools.translate(bitcode, "--spirv-ext=+SPV_INTEL_fp_fast_math_mode"):
        listing = amd_code.listing(module)
        assert ("v_fma" in listing, "v_mul_f32" in listing) == (is_fused, not is_fused)
