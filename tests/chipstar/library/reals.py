"""Functions of real numbers, exact or in the host's long double, which has 11 bits to spare."""

import ctypes
import functools
import math
import operator
from fractions import Fraction
from statistics import NormalDist

import numpy

Long = numpy.longdouble
PI = 4 * numpy.arctan(Long(1))
_LIBM = ctypes.CDLL("libm.so.6")


class _Result(ctypes.c_longdouble):
    """ctypes rounds a plain c_longdouble to a double."""


def libm(name):
    function = getattr(_LIBM, f"{name}l")
    function.restype = _Result

    def call(*arguments):
        passed = [
            each if isinstance(each, int) else _Result.from_buffer_copy(Long(each).tobytes())
            for each in arguments
        ]
        return numpy.frombuffer(bytes(function(*passed)), Long)[0]

    return call


erf, erfc = libm("erf"), libm("erfc")


def exactly(operation):
    """With Fractions. Long doubles give infinities, NaNs and the sign of zero."""

    def call(*values):
        rough = operation(*map(Long, values))
        if not numpy.isfinite([rough, *values]).all():
            return rough
        return operation(*map(Fraction, values)) or rough * 0

    return call


add, subtract = exactly(operator.add), exactly(operator.sub)
multiply, divide = exactly(operator.mul), exactly(operator.truediv)
fma = exactly(lambda x, y, z: x * y + z)


def sqrt(x):
    if not 0 < x < math.inf:
        return numpy.sqrt(Long(x))
    return Fraction(math.isqrt(int(Fraction(x) * 4**1200)), 2**1200)


def sinpi(x):
    if not math.isfinite(x):
        return math.nan
    whole = round(x)
    return numpy.sin(PI * (x - whole)) * (-1) ** (whole % 2) if x != whole else 0.0 * x


def cospi(x):
    if not math.isfinite(x):
        return math.nan
    whole = round(x)
    return numpy.sin(PI * (Long(0.5) - abs(x - whole))) * (-1) ** (whole % 2) + 0.0


def erfcx(x):
    x = Long(x)
    if x < 8 or x != x:
        return numpy.exp(x * x) * erfc(x)
    fraction = functools.reduce(lambda rest, n: x + n / 2 / rest, range(60, 0, -1), x)
    return 1 / numpy.sqrt(PI) / fraction


def erfcinv(y):
    if not 0 < y < 2:
        return {0: math.inf, 2: -math.inf}.get(float(y), math.nan)
    if y > 0.5:
        return erfinv(1 - Long(y)) if y < 1.5 else -erfcinv(2 - Long(y))
    return _newton(lambda x: y - erfc(x), -NormalDist().inv_cdf(float(y) / 2) / math.sqrt(2))


def erfinv(y):
    if abs(y) > 0.5:
        return erfcinv(1 - abs(Long(y))) * math.copysign(1, y)
    return _newton(lambda x: erf(x) - y, y) if y else y


def _newton(miss, start):
    x = Long(start)
    for _ in range(8):
        x -= miss(x) * numpy.sqrt(PI) / 2 * numpy.exp(x * x)
    return x


def bessel_i(order, x):
    if abs(x) > 720:
        return math.copysign(math.inf, x if order else 1)
    term = total = (Long(x) / 2) ** order
    for k in range(1, 30 + int(numpy.nan_to_num(abs(x)))):
        term *= Long(x) * x / (4 * k * (k + order))
        total += term
    return total


def length(*values):
    if any(map(math.isinf, values)):
        return Long(math.inf)
    return numpy.sqrt(sum(Long(each) ** 2 for each in values))


def remquo(x, y):
    """The quotient is given to its last three bits, which is all that C promises."""
    rest = libm("remainder")(x, y)
    if rest != rest:
        return rest, None
    quotient = round(Fraction(x) / Fraction(y)) if math.isfinite(y) else 0
    return rest, lambda got: (got - quotient) % 8 == 0
