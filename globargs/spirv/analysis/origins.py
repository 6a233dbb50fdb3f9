"""Which implicit argument each pointer comes from."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from globargs.plan import callgraph
from globargs.spirv.binary import op
from globargs.spirv.binary.named import Operands
from globargs.spirv.binary.outline import Outline

_SAME_ADDRESS = (op.Bitcast, op.CopyObject)


def implicit_parameters(outline: Outline, arguments: Mapping[str, Sequence[str]]) -> dict[int, str]:
    """The parameters that every caller gives the same block of the manifest, with its name."""
    index = outline.index
    ids = {f: list(index.by_id(outline.parameters(b))) for f, b in outline.bodies.items()}
    made = index.by_id(index.code(*_SAME_ADDRESS))
    casts = dict(zip(made, index.column(Operands.operand, made.values()), strict=True))
    given: defaultdict[int, set[str | None]] = defaultdict(set)
    for kernel in outline.entry_points:
        for entry in outline.kernel_names(kernel):
            named = arguments.get(entry, ())
            padded = [*[None] * (len(ids[kernel]) - len(named)), *named]
            for parameter, name in zip(ids[kernel], padded, strict=True):
                given[parameter].add(name)
    found: dict[int, str] = {}
    for function in reversed(callgraph.in_callee_order(outline.callees, outline.entry_points)):
        for parameter in ids[function]:
            if len(given[parameter]) == 1 and (name := given[parameter].pop()):
                found[parameter] = name
        for call in index.views(outline.calls[function]):
            for parameter, value in zip(ids.get(call.function, ()), call.arguments, strict=False):
                given[parameter].add(found.get(value) or found.get(casts.get(value, 0)))
    return found
