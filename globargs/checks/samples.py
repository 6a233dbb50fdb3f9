"""Operands: the values at the edges first, then random ones."""

import itertools
import math
from collections.abc import Sequence

import numpy as np

from globargs.checks.types import Array, Type

_ORDINARY = (1.0, 0.5, 2.0, 3.0, 2.5, 1.5, 0.25, 10.0, 100.0, math.pi, math.pi / 2, 1000.5)


def operands(random: np.random.Generator, rows: int, types: Sequence[Type]) -> list[Array]:
    """Two operands meet in every pair of their first edges. These fill up to half of the rows."""
    columns = [_random(random, type_, rows * type_.lanes) for type_ in types]
    room = min(map(len, columns)) // 2
    each = int(room ** (1 / len(types)))
    edges = [_edges(type_) for type_ in types]
    together = np.array(list(itertools.product(*(range(min(each, len(e))) for e in edges))))
    for column, own, chosen in zip(columns, edges, together.T, strict=True):
        column[: len(chosen)] = own[chosen]
        column[room : room + room // 4] = random.choice(own, room // 4)
    return [column.reshape(rows, -1) for column in columns]


def _edges(type_: Type) -> Array:
    if type_.kind == "b":
        return np.array([False, True])
    if type_.kind == "u":
        top = 1 << type_.bits - 1
        middle = 1 << type_.bits // 2
        numbers = (
            0,
            1,
            -1,
            top,
            top - 1,
            2,
            -2,
            top + 1,
            3,
            middle,
            middle - 1,
            type_.bits - 1,
            -3,
        )
        return np.array([number % (2 * top) for number in numbers], type_.dtype)
    limits = np.finfo(type_.dtype)
    whole = 2.0**limits.nmant
    sizes = [0.0, 1.0, math.inf, limits.max, limits.tiny, *_ORDINARY[1:], 1 - limits.epsneg]
    sizes += [1 + limits.eps, 0.5 - limits.epsneg / 2, whole - 0.5, whole + 1, 2 * whole]
    sizes += [2.0**power for power in (7, 8, 15, 16, 31, 32, 63, 64) if power < limits.maxexp]
    if type_.bits != 32:
        sizes += [limits.smallest_subnormal, limits.tiny * 0.75]
    return np.array([math.nan, *(sign * size for size in sizes for sign in (1, -1))], type_.dtype)


def _random(random: np.random.Generator, type_: Type, count: int) -> Array:
    if type_.kind == "b":
        return random.random(count) < 0.5
    bits = np.frombuffer(random.bytes(count * type_.bits // 8), f"u{type_.bits // 8}")
    if type_.kind == "u":
        short = bits.view(f"i{bits.itemsize}") >> random.integers(0, type_.bits, count)
        return np.where(random.random(count) < 0.5, bits, short.astype(type_.dtype))
    anything = bits.view(type_.dtype)
    ordinary = (random.standard_normal(count) * random.choice([0.5, 3, 40], count)).astype(
        anything.dtype
    )
    # A device may flush a subnormal float, and need not keep a NaN that signals.
    is_odd = np.isnan(anything) | (
        (type_.bits == 32) & (abs(anything) < np.finfo(type_.dtype).tiny)
    )
    return np.where(is_odd | (random.random(count) < 0.6), ordinary, anything)
