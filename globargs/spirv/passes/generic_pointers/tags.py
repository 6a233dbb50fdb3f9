"""Local and private addresses in the form of global pointers.

The top two bits are 01 for local memory and 10 for private. A global address has 00 or 11 there,
and keeps all its bits, since the host reads and writes those. Null is 0 whatever it was cast from.
"""

from globargs.spirv.analysis.spaces import GLOBAL, LOCAL, PRIVATE
from globargs.spirv.binary import op
from globargs.spirv.ir.builder import Builder

_SHIFT = 62
_TAGS = {LOCAL: 1, PRIVATE: 2}
# Addresses start in the middle of their tag's range, so stepping below zero leaves the tag alone.
_ORIGINS = {space: (2 * tag + 1) << _SHIFT - 1 for space, tag in _TAGS.items()}
_WRAP = 1 << 32


def tagged(code: Builder, pointer: int, space: int, *, may_be_null: bool) -> int:
    """A local or private pointer as a tagged integer."""
    address = code.address(pointer)
    # Mesa's offsets wrap at 32 bits, and `first - 1` has to stay below `first`.
    high = code.compute(op.ShiftRightLogical, address, code.like(address, 31))
    origins = (code.like(address, _ORIGINS[space] - wrap) for wrap in (_WRAP, 0))
    result = code.compute(op.IAdd, address, code.select(code.equals(high, 1), *origins))
    if not may_be_null:
        return result
    # In Mesa that is all ones, and offset 0 is a real address.
    null = code.address(code.program.null(code.program.type_of(pointer)))
    return code.select(code.compare(op.IEqual, address, null), code.like(address, 0), result)


def untagged(code: Builder, bits: int, space: int) -> int:
    """The address in a tagged integer that is known to be of that space, and not null."""
    if space == GLOBAL:
        return bits
    offset = code.compute(op.ISub, bits, code.like(bits, _ORIGINS[space]))
    is_below = code.compare(op.SLessThan, offset, code.like(bits, 0))
    return code.select(is_below, code.compute(op.IAdd, offset, code.like(bits, _WRAP)), offset)


def is_in(code: Builder, bits: int, space: int) -> int:
    """Null counts as global."""
    if space == GLOBAL:
        near = code.compute(op.LogicalOr, is_in(code, bits, LOCAL), is_in(code, bits, PRIVATE))
        return code.compute(op.LogicalNot, near)
    return code.equals(
        code.compute(op.ShiftRightLogical, bits, code.like(bits, _SHIFT)), _TAGS[space]
    )
