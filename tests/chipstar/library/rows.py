"""How arguments and results travel. Each thread has a row of four slots for either."""

CALLS = 240
"""The threads of a block, and so the calls of one function. The last warp is half empty."""
SLOT = 32
"""Bytes for one argument or result. An array of four doubles fits."""
SLOTS = 4
ROW = SLOT * SLOTS


def pack(kinds, rows):
    """A list stands for an array."""

    def packed(kind, value):
        return b"".join(map(kind.pack, value if isinstance(value, list) else [value]))

    def row(values):
        return b"".join(
            packed(*each).ljust(SLOT, b"\0") for each in zip(kinds, values, strict=True)
        )

    return b"".join(row(values).ljust(ROW, b"\0") for values in rows)


def slot(data, thread, number):
    start = thread * ROW + number * SLOT
    return data[start : start + SLOT]
