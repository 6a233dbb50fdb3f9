"""Seeded random OpenCL C: initialisers of random types, whose every leaf a kernel reads back."""

import random
from typing import NamedTuple

from tests.harness.programs import OUTPUT_WORDS, parse

_NUMBERS = ("uchar", "ushort", "uint", "ulong")
_POINTERS = ("global uint *", "local uint *", "private uint *", "generic uchar *")
_TARGETS = "global uint words[8] = {1, 2, 3, 4, 5, 6, 7, 8};\nglobal uchar bytes[9] = {9, 8, 7};"


class Shape(NamedTuple):
    name: str
    """Of its type."""
    parts: tuple[tuple[str, "Shape"], ...] = ()
    """Each with the text that selects it."""


class _Generator:
    def __init__(self, seed):
        self.random = random.Random(f"layout {seed}")
        self.lines = [_TARGETS]

    def shape(self, depth):
        pick = self.random
        kind = pick.randrange(7 if depth else 4)
        if kind == 0:
            return Shape(pick.choice(_POINTERS))
        if kind == 1:
            element, length = pick.choice(_NUMBERS), pick.choice([2, 3, 4])
            parts = tuple((f".s{place}", Shape(element)) for place in range(length))
            return Shape(f"{element}{length}", parts)
        if kind < 4:
            return Shape(pick.choice([*_NUMBERS, "bool", "float", "intptr_t"]))
        members = [self.shape(depth - 1) for _ in range(1 if kind == 4 else pick.randint(1, 4))]
        name = f"T{len(self.lines)}"
        if kind == 4:
            length = pick.choice([1, 2, 3, 9])
            self.lines.append(f"typedef {members[0].name} {name}[{length}];")
            return Shape(name, tuple((f"[{place} + zero]", members[0]) for place in range(length)))
        fields = " ".join(f"{member.name} f{place};" for place, member in enumerate(members))
        # The host would trap on an array that packing has misaligned.
        packs = pick.random() < 0.4 and not any(member.name[0] == "T" for member in members)
        self.lines.append(
            f"typedef struct {'__attribute__((packed)) ' * packs}{{ {fields} }} {name};"
        )
        return Shape(name, tuple((f".f{place}", member) for place, member in enumerate(members)))

    def value(self, shape):
        pick = self.random
        if shape.parts:
            is_whole = shape.name[0] != "T" or pick.random() < 0.7
            given = shape.parts if is_whole else shape.parts[:1]
            return f"{{{', '.join(self.value(part) for _, part in given)}}}"
        if pick.random() < 0.25 or shape.name.startswith(("local", "private")):
            return "0"
        return {
            "global uint *": f"&words[{pick.randint(0, 8)}]",
            "generic uchar *": f"&bytes[{pick.randint(0, 9)}]",
            "intptr_t": f"(intptr_t)&words[{pick.randint(0, 7)}]",
            "bool": "true",
            "float": f"{pick.randrange(1000)}.5f",
        }.get(shape.name, f"({shape.name}){pick.getrandbits(64)}ul")


def _leaves(place, shape):
    """For each, an expression that is the same number on the host and on a device."""
    if shape.parts:
        return [leaf for step, part in shape.parts for leaf in _leaves(place + step, part)]
    start = {"global uint *": "words", "generic uchar *": "bytes", "intptr_t": "(intptr_t)words"}
    if shape.name in start:
        return [f"({place} ? {place} - {start[shape.name]} : -1)"]
    return [f"!{place}" if shape.name.endswith("*") else f"(ulong)({place} * 2)"]


def program(seed):
    generator, leaves = _Generator(seed), []
    for number in range(4):
        shape = generator.shape(3)
        value = f" = {generator.value(shape)}" if generator.random.random() < 0.8 else ""
        generator.lines.append(f"{shape.name} global g{number}{value};")
        leaves += _leaves(f"g{number}", shape)
    reads = "".join(
        f"    out[{place % OUTPUT_WORDS}] = (ulong)out[{place % OUTPUT_WORDS}] * 31 + {leaf};\n"
        for place, leaf in enumerate(leaves)
    )
    kernel = f"kernel void show(global long *out, int zero) {{\n{reads}}}"
    heading = (
        "//! launch show(0)\n//! fragile\n//! flags [oracle] -fno-sanitize=signed-integer-overflow"
        "\n//! flags -fno-slp-vectorize"
    )
    return parse(f"layout_{seed}.cl", "\n".join([heading, *generator.lines, kernel, ""]))
