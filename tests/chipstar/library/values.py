"""The functions that each thread computes by itself."""

import itertools
import math
import random
import re
from fractions import Fraction

import numpy

from tests.chipstar.library import meanings, rows
from tests.chipstar.library.formats import BY_NAME, Integer, Pair
from tests.chipstar.library.rows import CALLS, SLOT


def _base(parameter):
    return parameter.removeprefix("const ").strip(" *")


def _is_output(parameter):
    return "*" in parameter and "const" not in parameter


def _result_types(function):
    """What it returns, then what it writes through pointers."""
    written = [_base(each) for each in function.parameters if _is_output(each)]
    return [function.result] * (function.result != "void") + written


def covers(function):
    return meanings.of(function) is not None


def call(function):
    results = (f"({name} *)(out + {SLOT * n})" for n, name in enumerate(_result_types(function)))
    target = "" if function.result == "void" else f"*{next(results)} = "
    places = (f"(in + {SLOT * n})" for n in itertools.count())
    arguments = [
        next(results)
        if _is_output(name)
        else f"{'*' * ('*' not in name)}({_base(name)} *){next(places)}"
        for name in function.parameters
    ]
    return f"{target}{function.name}({', '.join(arguments)})"


def arguments(function):
    """A list for each call: edge cases first, then random values."""
    chance = random.Random(str(function))
    inputs = [each for each in function.parameters if not _is_output(each)]
    if re.fullmatch(r"r?normf?", function.name):
        kind = BY_NAME[function.result]
        return [
            (n % 4 + 1, [kind.round(chance.uniform(-9, 9)) for _ in range(4)]) for n in range(CALLS)
        ]
    kinds = [BY_NAME[_base(each)] for each in inputs]
    edges = list(itertools.product(*(kind.edges() for kind in kinds[:3])))
    tried = [
        (*row, *row)[: len(kinds)] for row in chance.sample(edges, min(len(edges), CALLS // 3))
    ]
    tried += [[kind.sample(chance) for kind in kinds] for _ in range(CALLS - len(tried))]
    if re.fullmatch(r"[jy]nf?", function.name):
        # The recurrence that ROCm uses too holds only while the order is below the argument.
        return [(n % 6, kinds[1].round(chance.uniform(6, 40))) for n in range(CALLS)]
    if re.fullmatch(r"__(sin|cos|tan|sincos|exp|exp10|pow|fdivide)f", function.name):
        return [[kind.round(chance.uniform(-1.5, 1.5)) for kind in kinds] for _ in tried]
    if re.fullmatch(r"hipC(add|sub|mul|div|fma|abs|sqabs)f?", function.name):
        part = kinds[0].part
        return [
            [tuple(part.round(chance.uniform(-4, 4)) for _ in "ri") for _ in kinds] for _ in tried
        ]
    return tried


def packed(function):
    kinds = [BY_NAME[_base(each)] for each in function.parameters if not _is_output(each)]
    return rows.pack(kinds, arguments(function))


def _is_right(kind, got, want, meaning):
    if want is None or callable(want):
        return want is None or want(got)
    if isinstance(kind, Pair):
        return all(_is_right(kind.part, *both, meaning) for both in zip(got, want, strict=True))
    if isinstance(kind, Integer):
        return bool(got) == want if isinstance(want, bool) else got == kind.wrap(want)
    rounded = kind.round(want, meaning.rounding)
    if got != got or rounded != rounded:
        return got != got and rounded != rounded
    if got == rounded:
        return bool(got or meaning.ulps or meaning.rounding == "rd") or kind.pack(got) == kind.pack(
            rounded
        )
    if kind.is_flushed and 0 < abs(want) < kind.tiny:
        return abs(got) <= kind.tiny
    if not meaning.ulps or not math.isfinite(got) or not math.isfinite(rounded):
        return False
    exact = Fraction(*want.as_integer_ratio())
    return abs(Fraction(got) - exact) <= meaning.ulps * kind.step(
        max(abs(exact), Fraction(meaning.floor))
    )


def mistakes(function, data):
    meaning, kinds = meanings.of(function), [BY_NAME[each] for each in _result_types(function)]
    found = []
    for n, row in enumerate(arguments(function)):
        got = [kind.unpack(rows.slot(data, n, at)) for at, kind in enumerate(kinds)]
        with numpy.errstate(all="ignore"):
            want = meaning.compute(*row)
        wanted = want if len(kinds) > 1 else [want]
        if not all(_is_right(*each, meaning) for each in zip(kinds, got, wanted, strict=True)):
            found.append((row, got, wanted))
    return found
