"""What is left of `malloc` and `new` in a module that was built without `wrap`.

chipStar's runtime gives its heap no memory, and its compiler takes a call of `new` for undefined
behaviour. Neither can be undone.
"""

from collections.abc import Iterator

from globargs.model import chipstar, reasons
from globargs.model.target import Obstacle
from globargs.spirv.binary import op
from globargs.spirv.binary.named import Operands
from globargs.spirv.binary.outline import Outline
from globargs.support.names import show


def obstacles(outline: Outline, may_have_lost_new: bool) -> Iterator[Obstacle]:
    index, holder = outline.index, chipstar.HOLDER + chipstar.DEVICE_HEAP
    holders = [v for v in index.by_id(index.declarations(op.Variable)) if index.symbol(v) == holder]
    if not holders:
        return
    kernels = [k for k in outline.entry_points if not outline.name(k).startswith(chipstar.HELPERS)]
    reads = index.where(Operands.pointer, holders, index.code(op.Load))
    if users := {outline.body_at(at).id for at in reads} & outline.reached(kernels):
        name = next(outline.name(k) for k in kernels if users & outline.reached([k]))
        cause = f"{show(name)} uses malloc, free, new or delete, and chipStar has no heap"
        yield Obstacle(name, cause, reasons.WRAP_FOR_HEAP)
    for kernel in kernels if may_have_lost_new else ():
        name = outline.name(kernel)
        # The entry point may only wrap the function of its name.
        own = [f for f in (kernel, *outline.callees[kernel]) if outline.name(f) == name]
        if any(_is_cut_short(outline, function) for function in own):
            cause = f"{show(name)} was cut short, as happens at a `new` since chipStar has no heap"
            yield Obstacle(name, cause, reasons.WRAP_FOR_HEAP)


def _is_cut_short(outline: Outline, function: int) -> bool:
    """A kernel that prints and then traps never returns either, but does so on purpose."""
    body, code = outline.bodies[function], outline.index.code
    signs_of_life = outline.within(body, code(op.Return, op.ExtInst, op.FunctionCall))
    return bool(outline.within(body, code(op.Unreachable))) and not signs_of_life
