"""Statements that give memory its initial value.

Anything long is a loop, because a driver's compiler unrolls a copy of known size, and a few
megabytes of that never finish.
"""

import struct
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from globargs.model import image
from globargs.model.facts import Image
from globargs.model.synthetic import Binary, Counter, Element, Load, Loop, Store, Value, add
from globargs.model.tables import MAX_ELEMENTS

WORD = 8
_HALF = 4
_MOST_UNROLLED = 8


class Link(NamedTuple):
    """A relocation. Its source and its target are offsets of addresses in a table."""

    source: int
    offset: int
    target: int
    addend: int


def initialise(
    base: Value, value: Image, start: int, end: int, *, aligned: bool = True
) -> Iterator[Store | Loop]:
    """Writes a range of `value`. If `aligned`, `base + start` is a multiple of the word size."""
    words = (end - start) // WORD if aligned else 0
    tail = start + WORD * words
    yield from _units(base, _nonzero_words(value, start, tail), start, words, WORD)
    if aligned and end - tail >= _HALF:
        yield Store(
            add(base, tail), int.from_bytes(image.read(value, tail, _HALF), "little"), _HALF
        )
        tail += _HALF
    data = image.read(value, tail, end - tail)
    yield from _units(base, {i: byte for i, byte in enumerate(data) if byte}, tail, len(data), 1)


def _nonzero_words(value: Image, start: int, end: int) -> dict[int, int]:
    """By position from `start`. Runs are further apart than a word, so they share none."""
    words: dict[int, int] = {}
    for offset, data in value.runs:
        low, high = max(offset, start), min(offset + len(data), end)
        if low < high:
            first, lead = divmod(low - start, WORD)
            piece = bytes(lead) + data[low - offset : high - offset]
            piece += bytes(-len(piece) % WORD)
            words.update(enumerate(struct.unpack(f"<{len(piece) // WORD}Q", piece), first))
    return words


def _units(
    base: Value, values: dict[int, int], start: int, count: int, width: int
) -> Iterator[Store | Loop]:
    def store(position: Value, value: Value) -> Store:
        if isinstance(position, int):
            address = add(base, start + width * position)
        else:
            address = add(add(base, start), Binary("mul", position, width))
        return Store(address, value, width)

    if count <= _MOST_UNROLLED:
        yield from (store(position, values.get(position, 0)) for position in range(count))
        return
    if len(values) < count:
        yield Loop(count, (store(Counter(), 0),))
    if len(values) <= _MOST_UNROLLED:
        yield from (store(position, value) for position, value in values.items())
        return
    pairs = list(values.items())
    for first in range(0, len(pairs), MAX_ELEMENTS):
        positions, numbers = zip(*pairs[first : first + MAX_ELEMENTS], strict=True)
        is_dense = positions[-1] - positions[0] + 1 == len(positions)
        position = add(positions[0], Counter()) if is_dense else Element(positions, Counter())
        yield Loop(len(numbers), (store(position, Element(numbers, Counter())),))


def link(table: Value, links: Sequence[Link], scratch: int) -> Iterator[Loop]:
    """Applies relocations. Each goes through the word at `scratch`, as it may be unaligned."""
    for first in range(0, len(links), MAX_ELEMENTS):
        chunk = links[first : first + MAX_ELEMENTS]
        source, offset, target, addend = (
            Element(tuple(number % (1 << 64) for number in column), Counter())
            for column in zip(*chunk, strict=True)
        )
        field = add(Load(add(table, source), 8), offset)
        address = Store(add(table, scratch), add(Load(add(table, target), 8), addend), 8)
        copies = (Store(add(field, i), Load(add(table, scratch + i), 1), 1) for i in range(WORD))
        yield Loop(len(chunk), (address, *copies))
