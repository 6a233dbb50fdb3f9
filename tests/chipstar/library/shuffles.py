"""The shuffles, at every width that divides a warp."""

import random
import re

from tests.chipstar.library import rows
from tests.chipstar.library.formats import BY_NAME
from tests.chipstar.library.rows import CALLS, SLOT

_NAME = re.compile(r"__shfl(|_up|_down|_xor)(_sync)?")
_WIDTHS = (32, 32, 1, 2, 4, 8, 16, 16)
"""One for each warp."""
_SOURCE = {
    "": lambda lane, selector, width: selector % width,
    "_up": lambda lane, selector, width: lane - selector,
    "_down": lambda lane, selector, width: lane + selector,
    "_xor": lambda lane, selector, width: lane ^ selector,
}


def covers(function):
    return bool(_NAME.fullmatch(function.name))


def call(function):
    mask = ["~0u"] * function.name.endswith("_sync")
    rest = (f"*({name} *)(in + {SLOT * n})" for n, name in enumerate(function.parameters[-3:]))
    return f"*({function.result} *)out = {function.name}({', '.join([*mask, *rest])})"


def _arguments(function):
    chance, kind = random.Random(str(function)), BY_NAME[function.result]
    reach = 1 if "xor" in function.name else 2
    widths = (_WIDTHS[n // 32] for n in range(CALLS))
    return [(kind.sample(chance), chance.randrange(reach * width), width) for width in widths]


def packed(function):
    return rows.pack([BY_NAME[each] for each in function.parameters[-3:]], _arguments(function))


def mistakes(function, data):
    kind, arguments = BY_NAME[function.result], _arguments(function)
    found = []
    for thread, (_, selector, width) in enumerate(arguments):
        lane = thread % width
        source = _SOURCE[_NAME.fullmatch(function.name)[1]](lane, selector, width)
        want = arguments[thread - lane + source if 0 <= source < width else thread][0]
        if (got := kind.unpack(rows.slot(data, thread, 0))) != want:
            found.append(((f"thread {thread}", selector, width), got, want))
    return found
