"""llvmpipe really calls a large function, and there it has no barrier and no subgroup's id.

It inlines one that holds a barrier itself, but may miss one that only calls such a function.
"""

from globargs.model.target import Target
from globargs.spirv.binary import op
from globargs.spirv.binary.enums import DONT_INLINE, INLINE, BuiltIn
from globargs.spirv.binary.named import Operands
from globargs.spirv.binary.search import reachable
from globargs.spirv.ir.program import Program

SUMMARY = "has llvmpipe inline the functions that lead to a barrier or to a subgroup's id"

_ONLY_IN_KERNELS = (BuiltIn.SUBGROUP_ID, BuiltIn.NUM_SUBGROUPS, BuiltIn.NUM_ENQUEUED_SUBGROUPS)


def run(program: Program, target: Target) -> bool:
    index, outline = program.index, program.outline
    variables = [v for v, kind in index.built_ins.items() if kind in _ONLY_IN_KERNELS]
    mentions = index.mentions(variables, index.code_start, len(index.words)) if variables else ()
    reading = {outline.body_at(at).id for at, _, _ in mentions}
    waiting = {outline.body_at(at).id for at in index.code(op.ControlBarrier)}
    callers: dict[int, list[int]] = {function: [] for function in outline.bodies}
    for caller, callees in outline.callees.items():
        for callee in callees:
            callers[callee].append(caller)
    needy = reachable(reading | waiting, callers.__getitem__) - waiting

    # A call at a function's end, as in the translator's wrapper of a kernel, is always inlined.
    calls = index.where(Operands.function, needy, index.code(op.FunctionCall))
    inner = [at for at in calls if index.opcode(index.end(at)) != op.Return]
    heads = (index.view(outline.bodies[f].at) for f in set(index.column(Operands.function, inner)))
    unmarked = [head for head in heads if not head.function_control & INLINE]
    for head in unmarked:
        control = head.function_control & ~DONT_INLINE | INLINE
        program.editor.put(head.at, Operands.function_control, control)
    return bool(unmarked)
