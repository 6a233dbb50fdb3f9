"""Telling ids from literals, by the grammar."""

from collections.abc import Mapping, Sequence
from functools import cache, lru_cache

from globargs.spirv.binary import grammar, groups, op


def _by_number(table: grammar.Table) -> dict[int, str]:
    return {number: signature for signature, numbers in table.items() for number in numbers}


_CORE = _by_number(grammar.CORE)
_SET_ALIASES = {"SPIRV.debug": "OpenCL.DebugInfo.100"}


def is_known(opcode: int) -> bool:
    return opcode in _CORE


@cache
def result_offset(opcode: int) -> int:
    """Where the result id is: 1, 2 after a result type, or 0 for none."""
    return _CORE.get(opcode, "").find("r") + 1


def string_offset(opcode: int) -> int:
    """Where the first string is."""
    return _CORE[opcode].replace("?", "").index("s") + 1


def shortest(opcode: int) -> int:
    """The fewest words that an instruction can have."""
    # Compilers and the grammar disagree about the operands of some vendors' instructions.
    signature = _CORE.get(opcode, "") if opcode < groups.FIRST_VENDOR else ""
    return 1 + len(signature.partition("?")[0].partition("*")[0])


def id_offsets(words: Sequence[int], at: int, sets: Mapping[int, str]) -> Sequence[int] | None:
    head = words[at]
    if (offsets := fixed_id_offsets(head)) is not None:
        return offsets
    opcode, length = head & 0xFFFF, head >> 16
    if opcode in groups.EXTENDED:
        name = sets.get(words[at + 3], "")
        if name.startswith("NonSemantic."):
            return range(5, length)
        signature = _extended(name).get(words[at + 4])
        return None if signature is None else _decode_fixed("trll" + signature, length)
    if opcode == op.SpecConstantOp:
        signature = _CORE.get(words[at + 3], "")
        return _decode_fixed("trl" + signature[2:], length) if signature.startswith("tr") else None
    if opcode not in _CORE or opcode == op.Switch:
        return None
    # Operands before the first mask or string do not change the answer, so it can be shared.
    start = _first_variable_operand(opcode)
    return _decode(_CORE[opcode], (0,) * start + tuple(words[at + start : at + length]))


def switch_id_offsets(length: int, selector_bits: int) -> Sequence[int]:
    """Each case is a literal as wide as the selector, and then a label."""
    step = 3 if selector_bits > 32 else 2
    return (1, *range(2, length, step))


@lru_cache(4096)
def fixed_id_offsets(head: int) -> Sequence[int] | None:
    """The answer for all instructions with this first word, if they share one."""
    opcode = head & 0xFFFF
    if opcode not in _CORE or opcode in (*groups.EXTENDED, op.SpecConstantOp, op.Switch):
        return None
    return _decode_fixed(_CORE[opcode], head >> 16)


@lru_cache(4096)
def _decode_fixed(signature: str, length: int) -> Sequence[int] | None:
    fixed, _, repeated = signature.replace("?", "").partition("*")
    if repeated == "i" and set(fixed.lstrip("trl")) <= {"i"}:
        return range(1 + len(fixed) - fixed.count("i"), length)
    letters = (fixed + repeated * length)[: length - 1]
    if len(letters) < length - 1 or not set(letters) <= set("tril"):
        return None
    return tuple(offset for offset, letter in enumerate(letters, 1) if letter == "i")


@cache
def _first_variable_operand(opcode: int) -> int:
    letters = _CORE[opcode].replace("?", "")
    return 1 + len(letters) - len(letters.lstrip("tril"))


@cache
def _extended(name: str) -> dict[int, str]:
    return _by_number(grammar.EXTENDED.get(_SET_ALIASES.get(name, name), {}))


def mask_parameters(bit: int) -> str:
    """The signature of what follows a memory access mask for one of its bits."""
    return _parameters(_CORE[op.Load][-1]).get(bit, "")


@cache
def _parameters(kind: str) -> dict[int, str]:
    return _by_number(grammar.MASKS.get(kind) or grammar.CHOICES[kind])


@lru_cache(1024)
def _decode(signature: str, words: tuple[int, ...]) -> Sequence[int] | None:
    fixed, _, repeated = signature.replace("?", "").partition("*")
    pending = list(reversed(fixed))
    offsets = []
    offset = 1
    while offset < len(words):
        if not (pending := pending or list(reversed(repeated))):
            return None
        letter, word = pending.pop(), words[offset]
        if letter == "i":
            offsets.append(offset)
        elif letter == "s" and word >> 24:
            pending.append("s")
        elif letter.isupper():
            bits = [1 << bit for bit in range(32) if word >> bit & 1]
            for value in reversed(bits if letter in grammar.MASKS else [word]):
                following = _parameters(letter).get(value)
                if following is None or "*" in following:
                    return None
                pending += reversed(following.replace("?", ""))
        offset += 1
    return tuple(offsets)
