"""The parts of the sweep that are quick enough for a user, and for CI."""

import random
import re
from collections import defaultdict
from collections.abc import Callable

from globargs.checks.cases import FAMILIES
from globargs.checks.code import Case

REFUSED = re.compile("OpSizeOf|Quad|RoundingModeRTZ|DenormPreserve f32")
"""The cases that globargs refuses, on some device at least."""
# Where each case is one of a kind, or drivers have been wrong most often.
_WHOLE_FAMILIES = ("wide blocks", "managed memory", "printf")
_ALWAYS = re.compile(
    "near ties|by way of|carry|a flag|FAddEXT f64 in global|BuiltIn.*ids"
    r"|^(?!native)([a-z]\w+|OpFDiv) f64$|^OpFDiv f32$"
)


def quick(family: str, seed: int) -> list[Case]:
    """A case for each instruction that can run."""
    return _one_of_each(family, seed, lambda name: name.split()[0])


def covering(family: str, seed: int) -> list[Case]:
    """A case for each instruction and each type that it gives."""

    def instruction_and_type(name: str) -> tuple[str, ...]:
        kinds = re.findall(r"\b(?:[if]\d+|bool)", name)
        return (name.split()[0], kinds[-1]) if kinds else (name,)

    return _one_of_each(family, seed, instruction_and_type)


def _one_of_each(family: str, seed: int, kind: Callable[[str], object]) -> list[Case]:
    kinds = defaultdict(list)
    for case in FAMILIES[family]():
        is_own = family in _WHOLE_FAMILIES or _ALWAYS.search(case.name)
        if not REFUSED.search(case.name):
            kinds[case.name if is_own else kind(case.name)].append(case)
    return [random.Random(f"{seed} {k}").choice(_scalar(own)) for k, own in kinds.items()]


def _scalar(cases: list[Case]) -> list[Case]:
    """Or all of them, if none is. Vectors take several times as long to compile."""
    return [case for case in cases if "xN" not in case.name] or cases
