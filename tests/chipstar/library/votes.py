"""Votes in a warp and in a block. Each is held four times: none, all, all but a few, and some."""

import random

from tests.chipstar.library import rows
from tests.chipstar.library.formats import BY_NAME
from tests.chipstar.library.rows import CALLS, SLOT, SLOTS

_OUTCOMES = {
    "__all": all,
    "__any": any,
    "__ballot": lambda votes: sum(vote << lane for lane, vote in enumerate(votes)),
    "__syncthreads_and": all,
    "__syncthreads_or": any,
    "__syncthreads_count": sum,
}


def covers(function):
    return function.name.removesuffix("_sync") in _OUTCOMES


def call(function):
    mask = "~0u, " * function.name.endswith("_sync")
    return ", ".join(
        f"*(long *)(out + {SLOT * n}) = {function.name}({mask}*(int *)(in + {SLOT * n}))"
        for n in range(SLOTS)
    )


def _arguments(function):
    chance = random.Random(str(function))
    return [
        (
            0,
            chance.choice([1, 2, -1, 1 << 16]),
            int(n not in (70, 200)),
            4 * (chance.random() < 0.03),
        )
        for n in range(CALLS)
    ]


def packed(function):
    return rows.pack([BY_NAME["int"]] * SLOTS, _arguments(function))


def mistakes(function, data):
    arguments, outcome = _arguments(function), _OUTCOMES[function.name.removesuffix("_sync")]
    size = CALLS if "syncthreads" in function.name else 32
    found = []
    for thread in range(CALLS):
        for slot in range(SLOTS):
            want = outcome([bool(row[slot]) for row in arguments[thread - thread % size :][:size]])
            got = BY_NAME["long"].unpack(rows.slot(data, thread, slot))
            if type(want)(got) != want:
                found.append((f"thread {thread}, vote {slot}", got, want))
    return found
