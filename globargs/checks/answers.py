"""What counts as the right answer."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from globargs.checks.types import Array


class Comparison(NamedTuple):
    is_right: Array
    wanted: Array


Answer = Callable[[Array], Comparison]


def exactly(wanted: Array, *, free: Array | bool = False) -> Answer:
    """Any value will do where `free` holds. Floats must have the same sign, or both be NaN."""

    def compare(found: Array) -> Comparison:
        narrow = np.broadcast_to(wanted.astype(found.dtype), found.shape)
        is_right = found == narrow
        if found.dtype.kind == "f":
            is_right &= np.signbit(found) == np.signbit(narrow)
            is_right |= np.isnan(found) & np.isnan(narrow)
        return Comparison(is_right | free, narrow)

    return compare


def near(
    reference: Array,
    ulps: float,
    *,
    margin: Array | float = 0.0,
    free: Array | bool = False,
    signed_zero: bool = True,
) -> Answer:
    """Within so many units in the last place of `reference`, which is more precise than the result.

    With 0 the result must be correctly rounded. `margin` is an absolute error that is allowed too.
    """

    def compare(found: Array) -> Comparison:
        limits, rounded = np.finfo(found.dtype), reference.astype(found.dtype)
        exponent = np.frexp(np.maximum(abs(reference), limits.tiny))[1]
        unit = np.ldexp(np.longdouble(1), exponent - limits.nmant - 1)
        beyond = np.ldexp(np.longdouble(1), limits.maxexp)
        error = abs(np.clip(found.astype(np.longdouble), -beyond, beyond) - reference)
        is_right = np.isfinite(reference) & (error <= np.maximum(ulps * unit, margin))
        is_right |= (found == rounded) | (np.isnan(found) & np.isnan(reference))
        if found.dtype == np.float32:
            # OpenCL lets a device flush these to zero.
            is_right |= (abs(found) < limits.tiny) & (abs(reference) < limits.tiny + ulps * unit)
        if signed_zero:
            is_zero = (reference == 0) & (found == 0)
            is_right &= ~is_zero | (np.signbit(found) == np.signbit(reference))
        return Comparison(is_right | free, np.broadcast_to(rounded, found.shape))

    return compare
