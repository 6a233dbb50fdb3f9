"""What kernels can reach that a target cannot run. Globals are the planner's concern."""

from collections.abc import Iterator, Set

from globargs.model import reasons
from globargs.model.target import Obstacle, Target
from globargs.plan import callgraph
from globargs.spirv.binary import groups, op
from globargs.spirv.binary.enums import Space
from globargs.spirv.binary.outline import Outline
from globargs.support.names import show

_NOT_IN_MESA = {
    "uses inline assembly": ((op.AsmCallINTEL,), "write that code in the source language"),
    "uses a pipe": (range(op.ReadPipe, op.GroupCommitWritePipe + 1), "use a buffer"),
    "launches a kernel from the device": (
        range(op.EnqueueMarker, op.BuildNDRange + 1),
        "launch it from the host",
    ),
    "has an array of variable length": ((op.VariableLengthArrayINTEL,), "give it a fixed length"),
}
_HEAP = ("malloc", "free", "_Znwm", "_Znam", "_ZdlPv", "_ZdaPv", "_ZdlPvm", "_ZdaPvm")


def find(outline: Outline, target: Target) -> Iterator[Obstacle]:
    index = outline.index
    live = outline.reached(outline.entry_points)

    def users(*opcodes: int) -> list[str]:
        holders = dict.fromkeys(outline.body_at(at).id for at in index.code(*opcodes))
        return [outline.name(function) for function in holders if function in live]

    for function in _recursive(outline, live):
        name = outline.name(function)
        cause = f"{show(name)} is recursive, which OpenCL forbids and drivers crash on"
        yield Obstacle(name, cause, "rewrite it as a loop")
    # PoCL builds such a module, and skips the call without a word.
    for name in users(op.FunctionPointerCallINTEL):
        cause = f"{show(name)} calls through a function pointer, which rusticl and PoCL cannot do"
        yield Obstacle(name, cause, reasons.CALL_DIRECTLY)
    if not target.is_mesa:
        return

    callers = {callee: f for f in sorted(live, reverse=True) for callee in outline.called[f]}
    for callee in sorted(callers.keys() & index.imports.keys()):
        name, missing = outline.name(callers[callee]), index.imports[callee]
        cause = f"{show(name)} calls {show(missing)}, which this module does not define"
        if missing in _HEAP:
            yield Obstacle(name, f"{cause}, and rusticl has no heap", reasons.ALLOCATE_ON_HOST)
        else:
            yield Obstacle(name, cause, reasons.IMPORTED.remedy, needs_link=True)
    for variable in index.views(index.declarations(op.Variable)):
        name = index.symbol(variable.id)
        is_near = variable.storage_class in (Space.FUNCTION, Space.GENERIC)
        if is_near and not name.startswith("llvm."):
            cause = f"the variable {show(name)} is in private or generic space"
            remedy = "give globargs the bitcode, and not the SPIR-V"
            yield Obstacle(None, f"{cause}, outside any function", remedy)
    pointer_types = {each.id for each in index.each(*groups.POINTER_TYPES)}
    if any(vector.element_type in pointer_types for vector in index.each(op.TypeVector)):
        cause = "the optimiser made a vector of pointers, which rusticl does not support"
        yield Obstacle(None, cause, "compile with -fno-vectorize -fno-slp-vectorize")
    for what, (opcodes, remedy) in _NOT_IN_MESA.items():
        for name in users(*opcodes):
            yield Obstacle(name, f"{show(name)} {what}, which rusticl does not support", remedy)
    if not target.has_untyped_pointers:
        for name in users(op.UntypedVariableKHR, *groups.UNTYPED_CHAINS)[:1]:
            yield Obstacle(
                name,
                f"{show(name)} uses untyped pointers, which crash rusticl's llvmpipe",
                "translate it without SPV_KHR_untyped_pointers, or lower its bitcode",
            )


def _recursive(outline: Outline, live: Set[int]) -> list[int]:
    """One function from each cycle of calls."""
    callees = {function: outline.callees[function] for function in sorted(live)}
    return [min(cycle) for cycle in callgraph.cycles(callees)]
