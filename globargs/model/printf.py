"""Which operands of `printf` are string literals. Drivers want those in constant space."""

import re
from collections.abc import Iterator, Sequence

from globargs.model import image
from globargs.model.facts import Global

_CONVERSION = re.compile(rb"%([-+ #0-9.*]*)(?:v\d+)?[hlLjzt]*(.)", re.DOTALL)

Operand = tuple[Global, int] | None
"""A variable and a byte offset into it, or None for anything that is not such a constant."""


def literals(operands: Sequence[Operand]) -> dict[int, bytes]:
    """By operand position, the text and final NUL of the format and of each literal `%s`."""
    format_text = _text(operands[0]) if operands else None
    if format_text is None:
        return {}
    found = {0: format_text}
    for conversion, position in conversions(format_text):
        is_string = conversion[2] == b"s" and position < len(operands)
        if is_string and (text := _text(operands[position])):
            found[position] = text
    return found


def conversions(format_text: bytes) -> Iterator[tuple[re.Match[bytes], int]]:
    """Each one's flags in group 1 and letter in group 2, with the position of its operand."""
    position = 0
    for conversion in _CONVERSION.finditer(format_text):
        if conversion[2] != b"%":
            position += 1 + conversion[1].count(b"*")
            yield conversion, position


def _text(operand: Operand) -> bytes | None:
    if operand is None:
        return None
    variable, offset = operand
    if not variable.read_only or variable.imported or variable.obstacle or variable.references:
        return None
    if not 0 <= offset < variable.size:
        return None
    last_run_end = max((start + len(data) for start, data in variable.image.runs), default=0)
    size = min(max(last_run_end + 1 - offset, 1), variable.size - offset, 1 << 16)
    text, terminator, _ = image.read(variable.image, offset, size).partition(b"\0")
    return text + terminator if terminator else None
