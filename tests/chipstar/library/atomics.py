"""The atomic functions. Thirty threads contend for each cell, in global and in shared memory."""

import operator
import random
import re
from collections import Counter

from tests.chipstar.library import rows
from tests.chipstar.library.formats import BY_NAME, Integer
from tests.chipstar.library.rows import CALLS, ROW, SLOT

_CELLS = 8
_NEW_VALUE = {
    "Add": operator.add,
    "Sub": operator.sub,
    "And": operator.and_,
    "Or": operator.or_,
    "Xor": operator.xor,
    "Min": min,
    "Max": max,
    "Exch": lambda old, new: new,
    "CAS": lambda old, expected, new: new if old == expected else old,
    "Inc": lambda old, top: 0 if old >= top else old + 1,
    "Dec": lambda old, top: top if old == 0 or old > top else old - 1,
}
_NAME = re.compile(rf"atomic({'|'.join(_NEW_VALUE)})(_system)?")

# Slots 0 and 2 get what a thread's calls return. In the first rows, 1 and 3 get the cells.
HELPER = f"""
template <class T, class Update> __device__ void contend(char *in, char *out, Update update) {{
    __shared__ T cells[{_CELLS}];
    int cell = threadIdx.x % {_CELLS};
    T *global = (T *)(out - (threadIdx.x - cell) * {ROW} + {SLOT}), *shared = cells + cell;
    if (threadIdx.x == cell) *global = *shared = *(T *)in;
    __syncthreads();
    *(T *)out = update(global);
    *(T *)(out + {2 * SLOT}) = update(shared);
    __syncthreads();
    if (threadIdx.x == cell) *(T *)(out + {3 * SLOT}) = *shared;
}}
"""


def covers(function):
    return bool(_NAME.fullmatch(function.name)) and len(function.parameters) > 1


def call(function):
    name = function.result
    operands = (f"*({name} *)(in + {SLOT * n})" for n in range(1, len(function.parameters)))
    update = f"[=]({name} *cell) {{ return {function.name}(cell, {', '.join(operands)}); }}"
    return f"contend<{name}>(in, out, {update})"


def _arguments(function):
    """Each cell draws on a few values, so that comparisons go both ways. Float sums are exact."""
    chance, kind = random.Random(str(function)), BY_NAME[function.result]
    if isinstance(kind, Integer):
        values = [*kind.edges(), *(kind.sample(chance) for _ in range(10))]
    else:
        values = [chance.randrange(-9999, 9999, 2) / 8 for _ in range(20)]
    few = [chance.sample(values, 4) for _ in range(_CELLS)]
    return [chance.choices(few[n % _CELLS], k=len(function.parameters)) for n in range(CALLS)]


def packed(function):
    return rows.pack([BY_NAME[function.result]] * len(function.parameters), _arguments(function))


def mistakes(function, data):
    """Every value that a cell held was found by exactly one thread, or else is its last."""
    kind, arguments = BY_NAME[function.result], _arguments(function)
    new_value = _NEW_VALUE[_NAME.fullmatch(function.name)[1]]
    stored = kind.wrap if isinstance(kind, Integer) else kind.round
    found = []
    for space, slot in ("global", 0), ("shared", 2):
        for cell in range(_CELLS):
            old = {n: kind.unpack(rows.slot(data, n, slot)) for n in range(cell, CALLS, _CELLS)}
            seen = Counter([*old.values(), kind.unpack(rows.slot(data, cell, slot + 1))])
            held = Counter(stored(new_value(old[n], *arguments[n][1:])) for n in old)
            held[arguments[cell][0]] += 1
            if seen != held:
                found.append((f"{space} cell {cell}", list(seen - held), list(held - seen)))
    return found
