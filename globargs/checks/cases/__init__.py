"""Every case. Each file has one family of instructions, with the host's way of computing them."""

from globargs.checks.cases import (
    atomics,
    composites,
    control,
    conversions,
    floats,
    functions,
    groups,
    integers,
    launches,
    memory,
    pointers,
    printing,
)

FAMILIES = {
    "integers": integers.cases,
    "floats": floats.cases,
    "math functions": functions.cases,
    "conversions": conversions.cases,
    "composites": composites.cases,
    "control flow": control.cases,
    "memory": memory.cases,
    "pointers": pointers.cases,
    "atomics": atomics.cases,
    "warps and blocks": groups.cases,
    "launches": launches.cases,
    "wide blocks": launches.wide_blocks,
    "managed memory": launches.managed_memory,
    "printf": printing.cases,
}
