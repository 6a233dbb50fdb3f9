"""Fixing specialisation constants before lowering, since sizes and initial values may use them."""

from array import array
from collections.abc import Mapping

_HEADER_WORDS = 5
_MAGIC = 0x07230203
_CONSTANT_TRUE, _CONSTANT_FALSE, _CONSTANT = 41, 42, 43
_SPEC_TRUE, _SPEC_FALSE, _SPEC_CONSTANT = 48, 49, 50
_FUNCTION, _DECORATE = 54, 71
_SPEC_ID = 1


def freeze(module: bytes, values: Mapping[int, bytes]) -> bytes:
    """Makes each one an ordinary constant: the value given for its id, or else its default.

    A malformed module is left for the scanner to describe.
    """
    if len(module) % 4 or len(module) < 4 * _HEADER_WORDS:
        return module
    words = array("I", module)
    if words[0] != _MAGIC:
        words.byteswap()
    result = words[:_HEADER_WORDS]
    chosen: dict[int, bytes | None] = {}
    position = _HEADER_WORDS
    while position < len(words) and (opcode := words[position] & 0xFFFF) != _FUNCTION:
        count = words[position] >> 16
        instruction = words[position : position + count]
        if not count or len(instruction) < count:
            return module
        position += count
        if opcode == _DECORATE and count == 4 and instruction[2] == _SPEC_ID:
            chosen[instruction[1]] = values.get(instruction[3])
            continue
        if opcode in (_SPEC_TRUE, _SPEC_FALSE, _SPEC_CONSTANT) and count >= 3:
            _fix(instruction, opcode, chosen.get(instruction[2]))
        result += instruction
    return (result + words[position:]).tobytes() if chosen else module


def _fix(instruction: "array[int]", opcode: int, value: bytes | None) -> None:
    if opcode == _SPEC_CONSTANT:
        opcode = _CONSTANT
        if value is not None:
            number = int.from_bytes(value, "little")
            for index in range(3, len(instruction)):
                number, instruction[index] = divmod(number, 1 << 32)
    else:
        is_true = opcode == _SPEC_TRUE if value is None else any(value)
        opcode = _CONSTANT_TRUE if is_true else _CONSTANT_FALSE
    instruction[0] = len(instruction) << 16 | opcode
