"""LLVM's back end builds a new type for a struct that holds an address, and drops `packed`.

The module's code still uses the packed offsets, so the initial bytes would be in the wrong places.
"""

from globargs.model import reasons
from globargs.spirv.analysis.constants import Evaluator
from globargs.spirv.analysis.types import Types, Unsupported
from globargs.spirv.binary import groups, op
from globargs.spirv.binary.enums import Decoration
from globargs.spirv.binary.index import Index


def check(index: Index, evaluator: Evaluator, initializer: int, alignment: int) -> None:
    """`alignment` is what the variable states. The back end leaves it out if it is 1."""
    types = evaluator.types
    pending, seen = [initializer], {initializer}
    while pending:
        made = evaluator.operation(pending.pop())
        if made.opcode not in groups.COMPOSITES:
            continue
        type_id, parts = made.type, made.operands
        if _has_padding(types, type_id) and any(_is_idle_cast(evaluator, part) for part in parts):
            packed = index.decorated(Decoration.PACKED)
            has_twin = _shape(types, type_id) in (_shape(types, other) for other in packed)
            if has_twin or max(alignment, 1) < types.layout(type_id).align:
                raise Unsupported(reasons.LOST_PACKING)
        pending += set(parts) - seen
        seen.update(parts)


def _has_padding(types: Types, type_id: int) -> bool:
    size, _, members, offsets, _ = types.layout(type_id)
    return offsets is not None and size > sum(types.layout(member).size for member in members)


def _is_idle_cast(evaluator: Evaluator, value: int) -> bool:
    """A cast of a pointer to its own type, which is how the back end fills such a struct."""
    made = evaluator.operation(value)
    return made.opcode == op.Bitcast and evaluator.type_of(made.operand) == made.type


def _shape(types: Types, struct: int) -> list[int]:
    """Its members, with all pointers alike."""
    return [0 if member in types.pointers else member for member in types.layout(struct).members]
