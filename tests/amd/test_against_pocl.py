"""Plain OpenCL C gives on the card what it gives on PoCL, which shares no code with it."""

import functools
import itertools
from typing import NamedTuple

import numpy
import pytest

from tests.amd import plain

pytestmark = pytest.mark.drivers("amd")

ITEMS = 512
INTEGERS = {
    "char": "i1",
    "uchar": "u1",
    "short": "i2",
    "ushort": "u2",
    "int": "i4",
    "uint": "u4",
    "long": "i8",
    "ulong": "u8",
}
TYPES = INTEGERS | {"float": "f4", "double": "f8"}

INTEGER_OPERATIONS = """
    (ulong)a+b (ulong)a-b (ulong)a*b (ulong)a*b+c b>0?a/b:0 b>0?a%b:0 a/7 a%10 a&b a|b a^b ~a
    a&b|~a&c (ulong)a<<(b&63) a>>(b&7) a<b a<=b a==b a!=b a>b?a:c abs(a) abs_diff(a,b) add_sat(a,b)
    sub_sat(a,b) hadd(a,b) rhadd(a,b) min(a,b) max(a,b) clamp(a,min(b,c),max(b,c)) clz(a) ctz(a)
    popcount(a) mul_hi(a,b) mad_sat((short)a,(short)b,(short)c) rotate(a,b) bitselect(a,b,c)
    mul24((int)a>>8,(int)b>>24) mad24((uint)a>>20,(uint)b>>20,(uint)c)
"""
# By the error in ULP that OpenCL allows each of the two.
FLOAT_OPERATIONS = {
    0: """a+b a-b a*b -a fma(a,b,c) fabs(a) copysign(a,b) fmin(a,b) fmax(a,b) fdim(a,b) floor(a)
        ceil(a) trunc(a) rint(a) round(a) a<b a<=b a==b a!=b a>=b?a:c isnan(a) isinf(a) isnormal(a)
        isfinite(a) signbit(a) ldexp(a,(int)(i%40)-20) frexp(a,&n) (frexp(a,&n),isfinite(a)?n:0)
        logb(a) modf(a,&part) nextafter(a,b) isnan(a)?0:sign(a)""",
    4: """a/b 1/a sqrt(a) rsqrt(a) cbrt(a) hypot(a,b) exp(a) exp2(a) exp10(a) expm1(a) log(a)
        log2(a) log10(a) log1p(a) sin(a) cos(a) sinpi(a) cospi(a) asin(a) acos(a) sinh(a) cosh(a)
        asinh(a) acosh(a)""",
    6: "tan(a) tanh(a) atan(a) atanh(a) atan2(a,b)",
    16: "pow(a,b) powr(fabs(a),b) pown(a,(int)(i%9)-4) rootn(a,3) erf(a) erfc(a)",
}

# For doubles, radeonsi builds these on instructions of which AMD promises no more than 2^29 ULP.
ESTIMATED = """
    a/b 1/a sqrt(a) rsqrt(a) hypot(a,b) log(a) log2(a) log10(a) log1p(a) asin(a) acos(a) asinh(a)
    acosh(a) tan(a) tanh(a) atan(a) atanh(a) atan2(a,b) erf(a) erfc(a)
"""


class Suite(NamedTuple):
    type: str
    result: str
    expressions: tuple
    """Each with its allowed error."""
    is_uniform: bool = False
    """Every block has one work-item, so that the scalar unit does the work."""


def suites():
    for name in INTEGERS:
        exact = tuple((each, 0) for each in INTEGER_OPERATIONS.split())
        yield f"{name}", Suite(name, name, exact)
        yield f"{name}-scalar", Suite(name, name, exact, is_uniform=True)
    errors = {each: ulp for ulp, text in FLOAT_OPERATIONS.items() for each in text.split()}
    yield "float", Suite("float", "float", tuple(errors.items()))
    errors |= dict.fromkeys(ESTIMATED.split(), 1 << 29)
    yield "double", Suite("double", "double", tuple(errors.items()))
    for name in TYPES:
        modes = ("", "_rte", "_rtz", "_rtp", "_rtn")
        is_float = name not in INTEGERS
        value = "isnan(a)?0:a" if is_float else "a"
        to_integers = [
            (f"as_long((ulong)convert_{to}_sat{mode}({value}))", 0)
            for to, mode in itertools.product(INTEGERS, modes if is_float else ("",))
        ]
        to_floats = [
            (f"as_{bits}(convert_{to}{mode}({value}))", 0)
            for to, bits in (("float", "int"), ("double", "long"))
            for mode in modes
            # Mesa's own code for this rounds up between 0 and 1.
            if (name, to, mode) != ("double", "float", "_rtz")
        ]
        yield f"{name}-conversions", Suite(name, "long", (*to_integers, *to_floats))


SUITES = dict(suites())


def samples(name):
    """Three columns, with the edges of the type among seeded values of every size."""
    kind, chooser = numpy.dtype(TYPES[name]), numpy.random.default_rng(1)
    if name in INTEGERS:
        values = numpy.frombuffer(chooser.bytes(3 * ITEMS * kind.itemsize), kind)
        values = values >> chooser.integers(8 * kind.itemsize, size=3 * ITEMS).astype(kind)
        limits = numpy.iinfo(kind)
        edges = [0, 1, 2, limits.max, limits.max - 1, limits.min, limits.min + 1]
    else:
        values = chooser.normal(size=3 * ITEMS) * 2.0 ** chooser.integers(-8, 8, size=3 * ITEMS)
        values[::7] *= 2.0**25
        edges = [0, 1, -1, 0.5, -2.5, 2.0**31, -(2.0**63), numpy.inf, -numpy.inf, numpy.nan]
    table = values.astype(kind).reshape(ITEMS, 3)
    table[: len(edges) ** 2, :2] = numpy.array(list(itertools.product(edges, edges)), kind)
    return table


def launch(suite):
    lines = "\n".join(
        f"out[{row * ITEMS} + i] = {expression};"
        for row, (expression, _) in enumerate(suite.expressions)
    )
    source = f"""
        #pragma OPENCL FP_CONTRACT OFF
        kernel void k(constant {suite.type} *in, global {suite.result} *out) {{
            size_t i = {"get_group_id" if suite.is_uniform else "get_global_id"}(0);
            {suite.type} a = in[3 * i], b = in[3 * i + 1], c = in[3 * i + 2], part;
            int n;
            {lines}
        }}"""
    results = numpy.zeros((len(suite.expressions), ITEMS), TYPES[suite.result])
    return plain.Launch(
        source, (samples(suite.type), results), ITEMS, 1 if suite.is_uniform else 64
    )


@functools.cache
def results(driver, **settings):
    done = plain.run(list(map(launch, SUITES.values())), driver, **settings)
    return {name: out for name, (_, out) in zip(SUITES, done, strict=True)}


def agree(found, expected, ulp):
    if found.dtype.kind != "f":
        return found == expected
    # radeonsi flushes floats that are too small to be normal, as OpenCL allows.
    tiny = numpy.finfo(found.dtype).tiny
    with numpy.errstate(all="ignore"):
        near = abs(found - expected) <= 2 * ulp * abs(numpy.spacing(expected)) + tiny
    return near | (found == expected) | (numpy.isnan(found) & numpy.isnan(expected))


@pytest.mark.parametrize("lanes", [32, 64])
def test_every_operation(lanes):
    wrong = []
    for name, suite in SUITES.items():
        card, pocl = results("amd", AMD_DEBUG=f"w{lanes}cs")[name], results("pocl")[name]
        for (text, ulp), found, expected in zip(suite.expressions, card, pocl, strict=True):
            if len(misses := numpy.flatnonzero(~agree(found, expected, ulp))):
                i = misses[0]
                inputs = samples(suite.type)[i]
                wrong.append(f"{name} {text} of {inputs}: {found[i]}, not {expected[i]}")
    assert not wrong, "\n".join(wrong)
