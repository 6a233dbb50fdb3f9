"""What each function of HIP's device library has to return, found by its name.

Where ROCm's own headers depart from CUDA's meaning, a HIP program expects ROCm's.
"""

import functools
import math
import operator
import re
from collections.abc import Callable
from typing import NamedTuple

import numpy

from tests.chipstar.library import formats, reals
from tests.chipstar.library.formats import BY_NAME, ROUNDINGS, Integer, Pair, Real
from tests.chipstar.library.reals import Long, libm


class Meaning(NamedTuple):
    compute: Callable
    """Gives a value or a tuple. None stands for any value, and a function judges one."""
    ulps: float = 0
    """The error allowed, in units in the last place. With 0, the result is correctly rounded."""
    rounding: str = "rn"
    floor: float = 0
    """Errors in a result below this size count as they would at this size."""


def _either(choose):
    """fmin and fmax may take either zero."""
    return lambda x, y: (lambda got: got == 0) if x == y == 0 else choose(x, y)


def _whole(rounding, result):
    """C leaves open what a float gives that the integer cannot hold."""

    def convert(x):
        whole = rounding(x) if math.isfinite(x) else None
        return whole if whole is not None and result.least <= whole <= result.most else None

    return convert


def _saturate(x):
    """ROCm keeps a NaN."""
    return min(max(x, 0), 1) or (lambda got: got == 0) if x == x else x


# The bounds are those of ROCm's math library, which takes them from OpenCL where that has one.
_LIBM_ULPS = {
    0: "ceil copysign fabs fdim floor fmod logb nearbyint remainder rint round trunc",
    2: "cbrt log1p",
    3: "exp exp10 exp2 expm1 log log10 log2",
    4: "acos acosh asin asinh cos cosh hypot sin sinh",
    5: "atan atanh tan tanh",
    6: "atan2",
    16: "erf erfc pow tgamma",
}
_MATH = {
    **{
        name: Meaning(libm(name), ulps)
        for ulps, names in _LIBM_ULPS.items()
        for name in names.split()
    },
    # Near a root of these, only the absolute error is small.
    **{name: Meaning(libm(name), 16, floor=1) for name in ("lgamma", "j0", "j1", "y0", "y1")},
    **{name: Meaning(libm(name), 64, floor=1) for name in ("jn", "yn")},
    **dict.fromkeys(["ldexp", "scalbn", "scalbln"], Meaning(
        lambda x, n: numpy.ldexp(Long(x), max(-5000, min(n, 5000))))),
    "add": Meaning(reals.add),
    "sub": Meaning(reals.subtract),
    "mul": Meaning(reals.multiply),
    "div": Meaning(reals.divide),
    "rcp": Meaning(functools.partial(reals.divide, 1.0)),
    "fma": Meaning(reals.fma),
    "sqrt": Meaning(reals.sqrt),
    "fdivide": Meaning(reals.divide, 2.5),
    "neg": Meaning(operator.neg),
    "abs": Meaning(abs),
    **dict.fromkeys(["fmax", "max"], Meaning(_either(libm("fmax")))),
    **dict.fromkeys(["fmin", "min"], Meaning(_either(libm("fmin")))),
    "max_nan": Meaning(_either(numpy.maximum)),
    "min_nan": Meaning(_either(numpy.minimum)),
    "saturate": Meaning(_saturate),
    "rsqrt": Meaning(lambda x: 1 / numpy.sqrt(Long(x)), 2),
    "rcbrt": Meaning(lambda x: 1 / numpy.cbrt(Long(x)), 2),
    "sinpi": Meaning(reals.sinpi, 4),
    "cospi": Meaning(reals.cospi, 4),
    "sincos": Meaning(lambda x: (libm("sin")(x), libm("cos")(x)), 4),
    "sincospi": Meaning(lambda x: (reals.sinpi(x), reals.cospi(x)), 4),
    "erfcx": Meaning(reals.erfcx, 8),
    "erfinv": Meaning(reals.erfinv, 8),
    "erfcinv": Meaning(reals.erfcinv, 8),
    "normcdf": Meaning(lambda x: reals.erfc(-Long(x) / numpy.sqrt(Long(2))) / 2, 16),
    "normcdfinv": Meaning(lambda x: 0 - numpy.sqrt(Long(2)) * reals.erfcinv(2 * Long(x)), 16),
    "cyl_bessel_i0": Meaning(functools.partial(reals.bessel_i, 0), 16),
    "cyl_bessel_i1": Meaning(functools.partial(reals.bessel_i, 1), 16),
    **dict.fromkeys(["norm3d", "norm4d"], Meaning(reals.length, 4)),
    **dict.fromkeys(["rhypot", "rnorm3d", "rnorm4d"], Meaning(lambda *x: 1 / reals.length(*x), 4)),
    "norm": Meaning(lambda count, x: reals.length(*x[:count]), 4),
    "rnorm": Meaning(lambda count, x: 1 / reals.length(*x[:count]), 4),
    "frexp": Meaning(lambda x: math.frexp(x) if math.isfinite(x) else (x, None)),
    "modf": Meaning(math.modf),
    "remquo": Meaning(reals.remquo),
    "ilogb": Meaning(lambda x: math.frexp(x)[1] - 1 if x and math.isfinite(x) else None),
}  # fmt: skip
_TESTS = {
    "isnan": math.isnan,
    "isinf": math.isinf,
    "isfinite": math.isfinite,
    "signbit": lambda x: math.copysign(1, x) < 0,
}


def _low(value, bits, *, is_signed=False):
    value %= 1 << bits
    return value - (value >> bits - 1 << bits) * is_signed


def _nth_set_bit(bits, mask, base, offset):
    if base >= bits or mask >> bits:
        return None
    places = range(base, -1, -1) if offset < 0 else range(base, bits if offset else base + 1)
    found = [place for place in places if mask >> place & 1]
    return next(iter(found[max(abs(offset), 1) - 1 :]), -1)


def _extract(bits, value, offset, width):
    offset, width = offset % bits, width % bits
    return _low(value >> offset, width + 1) % (1 << width) if offset + width <= bits else None


def _insert(bits, value, part, offset, width):
    mask = (1 << width % bits) - 1 << offset % bits
    return value & ~mask | part << offset % bits & mask


_INTEGERS = {
    **dict.fromkeys(["abs", "labs", "llabs"],
                    lambda x: None if x in (-1 << 31, -1 << 63) else abs(x)),
    **dict.fromkeys(["max", "umax", "llmax", "ullmax"], max),
    **dict.fromkeys(["min", "umin", "llmin", "ullmin"], min),
    **dict.fromkeys(["__hadd", "__uhadd"], lambda x, y: x + y >> 1),
    **dict.fromkeys(["__rhadd", "__urhadd"], lambda x, y: x + y + 1 >> 1),
    **dict.fromkeys(["__mulhi", "__umulhi"], lambda x, y: x * y >> 32),
    **dict.fromkeys(["__mul64hi", "__umul64hi"], lambda x, y: x * y >> 64),
    **dict.fromkeys(["__sad", "__usad"], lambda x, y, z: abs(x - y) + z),
    **dict.fromkeys(["__popc", "__popcll"], int.bit_count),
    **dict.fromkeys(["__ffs", "__ffsll"], lambda x: (x & -x).bit_length()),
    "__mul24": lambda x, y: _low(x, 24, is_signed=True) * _low(y, 24, is_signed=True),
    "__umul24": lambda x, y: _low(x, 24) * _low(y, 24),
    "__clz": lambda x: 32 - _low(x, 32).bit_length(),
    "__clzll": lambda x: 64 - _low(x, 64).bit_length(),
    "__brev": lambda x: int(f"{x:032b}"[::-1], 2),
    "__brevll": lambda x: int(f"{x:064b}"[::-1], 2),
    "__byte_perm": lambda x, y, choice: sum(
        _low((y << 32 | x) >> 8 * (choice >> 4 * n & 7), 8) << 8 * n for n in range(4)),
    "__funnelshift_l": lambda low, high, by: (high << 32 | low) << by % 32 >> 32,
    "__funnelshift_lc": lambda low, high, by: (high << 32 | low) << min(by, 32) >> 32,
    "__funnelshift_r": lambda low, high, by: (high << 32 | low) >> by % 32,
    "__funnelshift_rc": lambda low, high, by: (high << 32 | low) >> min(by, 32),
    **{f"__fns{bits}": functools.partial(_nth_set_bit, bits) for bits in (32, 64)},
    **{f"__bitextract_u{bits}": functools.partial(_extract, bits) for bits in (32, 64)},
    **{f"__bitinsert_u{bits}": functools.partial(_insert, bits) for bits in (32, 64)},
}  # fmt: skip
_WORD = BY_NAME["int"]
# By pattern: what takes numbers apart or puts them together.
_MOVES = {
    r"__low2(half|float|bfloat16)|hipCrealf?": lambda x: x[0],
    r"__high2(half|float|bfloat16)|hipCimagf?": lambda x: x[1],
    r"__low2\w+2": lambda x: (x[0], x[0]),
    r"__high2\w+2": lambda x: (x[1], x[1]),
    r"__lows2\w+": lambda x, y: (x[0], y[0]),
    r"__highs2\w+": lambda x, y: (x[1], y[1]),
    r"__lowhigh2highlow": lambda x: x[::-1],
    r"__(halves|floats)2\w+|make_(half2|bfloat162|float2|hip\w+)": lambda x, y: (x, y),
    r"__half2half2|__bfloat162bfloat162|__float2(half|bfloat16)2_rn": lambda x: (x, x),
    r"__(half|float|bfloat16)22\w+|hipComplex\w+To\w+": lambda x: x,
    r"hipConjf?": lambda x: (x[0], -x[1]),
    r"__double2loint": lambda x: _WORD.unpack(formats.DOUBLE.pack(x)),
    r"__double2hiint": lambda x: _WORD.unpack(formats.DOUBLE.pack(x)[4:]),
    r"__hiloint2double": lambda high, low: formats.DOUBLE.unpack(
        _WORD.pack(low) + _WORD.pack(high)
    ),
}
_COMPLEX = {
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "div": operator.truediv,
    "fma": lambda x, y, z: x * y + z,
    "abs": abs,
    "sqabs": lambda x: abs(x) ** 2,
}


def _complex(name):
    def compute(*pairs):
        value = _COMPLEX[name](*(numpy.clongdouble(complex(*each)) for each in pairs))
        return (value.real, value.imag) if numpy.iscomplexobj(value) else value

    return Meaning(compute, 8, floor=32)


def _narrow(name, kind):
    """For the scalar forms of __half and bfloat16."""
    if match := re.fullmatch(r"(eq|ne|lt|le|gt|ge)(u?)", name):
        # In ROCm a NaN is unequal even to __hne.
        compare, is_unordered = getattr(operator, match[1]), bool(match[2]) or name == "ne"
        return Meaning(lambda x, y: compare(x, y) if x == x and y == y else is_unordered)
    if name in _TESTS:
        return Meaning(_TESTS[name])
    if name.endswith("_sat"):
        plain = _MATH[name.removesuffix("_sat")].compute
        return Meaning(lambda *values: _saturate(kind.round(plain(*values))))
    meaning = _MATH[name]
    return meaning._replace(ulps=min(meaning.ulps, 2))


def _narrow_pair(name, kind, result):
    is_for_both = result != Pair(kind)
    if is_for_both and kind == formats.HALF:
        name = name.removesuffix("u")  # ROCm's __hbequ2 is its __hbeq2, and so on.
    single = _narrow(name.removeprefix("b") if is_for_both else name, kind)

    def each(*pairs):
        values = tuple(map(single.compute, *pairs))
        truth = -1.0 if name == "isinf" else 1.0  # ROCm's __hisinf2 gives -1.
        return tuple(truth * x + 0.0 if isinstance(x, bool) else x for x in values)

    return single._replace(compute=(lambda *pairs: all(each(*pairs))) if is_for_both else each)


def of(function):
    """None for a function that is unknown here."""
    name, result = function.name, BY_NAME.get(function.result)
    if re.fullmatch(r"__(ld(g|ca|cg|cs|cv|lu)|st(cg|cs|wb|wt))", name):
        return Meaning(lambda x: x) if result or function.result == "void" else None
    first = BY_NAME.get(function.parameters[0]) if function.parameters else None
    if first is None or (result is None and function.result != "void"):
        return None
    if isinstance(first, Integer) and name in _INTEGERS:
        # Where the signs of min's or max's types differ, both are converted to the result's.
        convert = result.wrap if name in ("min", "max") else int
        return Meaning(lambda *values: _INTEGERS[name](*map(convert, values)))
    for pattern, move in _MOVES.items():
        if re.fullmatch(pattern, name):
            return Meaning(move)
    if "_as_" in name:
        return Meaning(lambda x: result.unpack(first.pack(x)))
    if match := re.fullmatch(
        r"__\w{2,}2(?:u?(?:short|int|ll)|half|bfloat16|float|double)(?:_(r.))?", name
    ):
        rounding = match[1] or "rn"
        # Between halves and integers, ROCm has plain casts whatever the name says.
        if first == formats.HALF or (result == formats.HALF and isinstance(first, Integer)):
            rounding = "rz" if isinstance(result, Integer) else "rn"
        if isinstance(result, Real):
            return Meaning(lambda x: x, rounding=rounding)
        return Meaning(_whole(ROUNDINGS[rounding], result))
    if match := re.fullmatch(r"l?l(rint|round)f?", name):
        return Meaning(_whole(lambda x: int(libm(match[1])(x)), result))
    if match := re.fullmatch(r"hipC(\w+?)f?", name):
        return _complex(match[1])
    if match := re.fullmatch(r"__[fd]?(add|sub|mul|div|rcp|r?sqrt|fma)f?(?:_ieee)?_(r.)", name):
        return _MATH[match[1]]._replace(rounding=match[2])
    if first in (formats.HALF, formats.BFLOAT) and (match := re.fullmatch(r"_*h(\w+)", name)):
        return _narrow(match[1], first)
    if isinstance(first, Pair) and (match := re.fullmatch(r"_*h(?:2(\w+)|(\w+)2(_sat)?)", name)):
        return _narrow_pair("".join(match.groups("")), first.part, result)
    return _plain(name, first, result)


def _plain(name, first, result):
    if name.startswith("nextafter"):
        kind = numpy.dtype(first.code).type
        return Meaning(lambda x, y: float(numpy.nextafter(kind(x), kind(y))))
    for each in (name, name.removesuffix("f")):
        if each in _TESTS:
            return Meaning(_TESTS[each])
        if each in _MATH:
            return _MATH[each]
    if name == "__saturatef":
        return _MATH["saturate"]
    if (match := re.fullmatch(r"__(\w+)f", name)) and match[1] in _MATH:
        # The fast forms promise about four decimal digits here.
        return _MATH[match[1]]._replace(ulps=2 ** (formats.FLOAT.digits - 13), floor=1)
    return None
