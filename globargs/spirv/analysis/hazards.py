"""What kernels can reach that a target cannot run. Globals are the planner's concern."""

from collections.abc import Iterator, Set

from globargs.model import reasons
from globargs.model.quirks import Quirk
from globargs.model.target import Obstacle, Target
from globargs.spirv.binary import groups, op
from globargs.spirv.binary.enums import Space
from globargs.spirv.binary.index import Index
from globargs.spirv.binary.named import Operands
from globargs.spirv.binary.outline import Outline
from globargs.support.names import show

_LACKING = {
    Quirk.NO_INLINE_ASSEMBLY: (
        (op.AsmCallINTEL,),
        "uses inline assembly",
        "write that code in the source language",
    ),
    Quirk.NO_PIPES: (
        range(op.ReadPipe, op.GroupCommitWritePipe + 1),
        "uses a pipe",
        "use a buffer",
    ),
    Quirk.NO_DEVICE_LAUNCHES: (
        range(op.EnqueueMarker, op.BuildNDRange + 1),
        "launches a kernel from the device",
        "launch it from the host",
    ),
    Quirk.NO_VARIABLE_ARRAYS: (
        (op.VariableLengthArrayINTEL,),
        "has an array of variable length",
        "give it a fixed length",
    ),
    Quirk.NO_SIZE_QUERIES: ((op.SizeOf,), "uses OpSizeOf", "write the size as a constant"),
    Quirk.NO_QUADS: (
        (op.GroupNonUniformQuadBroadcast, op.GroupNonUniformQuadSwap),
        "uses a quad operation",
        "use a shuffle",
    ),
}
_DENORM_PRESERVE, _ROUND_TO_ZERO = 4459, 4463


def find(outline: Outline, target: Target) -> Iterator[Obstacle]:
    index = outline.index
    live = outline.reached(outline.entry_points)

    def users(*opcodes: int) -> list[str]:
        holders = dict.fromkeys(outline.body_at(at).id for at in index.code(*opcodes))
        return [outline.name(function) for function in holders if function in live]

    # PoCL builds such a module, and skips the call without a word.
    for name in users(op.FunctionPointerCallINTEL):
        cause = f"{show(name)} calls through a function pointer, which rusticl and PoCL cannot do"
        yield Obstacle(name, cause, reasons.CALL_DIRECTLY)
    if Quirk.NO_IMPORTS in target.quirks:
        yield from _imported(outline, live)
    if Quirk.NO_PRIVATE_GLOBALS in target.quirks:
        yield from _private_globals(index)
    if Quirk.NO_POINTER_VECTORS in target.quirks and _has_pointer_vectors(index):
        cause = "the optimiser made a vector of pointers, which rusticl does not support"
        yield Obstacle(None, cause, "compile with -fno-vectorize -fno-slp-vectorize")
    for quirk, (opcodes, what, remedy) in _LACKING.items():
        for name in users(*opcodes) if quirk in target.quirks else ():
            yield Obstacle(name, f"{show(name)} {what}, which rusticl does not support", remedy)
    if Quirk.NO_UNTYPED_POINTERS in target.quirks and index.has(op.TypeUntypedPointerKHR):
        cause = "the module uses untyped pointers, which crash rusticl"
        remedy = "translate it without SPV_KHR_untyped_pointers, or lower its bitcode"
        yield Obstacle(None, cause, remedy)
    if Quirk.NO_FLOAT_MODES in target.quirks:
        yield from _float_modes(outline)


def _float_modes(outline: Outline) -> Iterator[Obstacle]:
    for each in outline.index.each(op.ExecutionMode):
        if each.mode == _ROUND_TO_ZERO or (each.mode, each.parameter) == (_DENORM_PRESERVE, 32):
            name = outline.name(each.function)
            what = "rounding towards zero" if each.mode == _ROUND_TO_ZERO else "subnormal floats"
            cause = f"{show(name)} requires {what}, which rusticl does not support"
            yield Obstacle(name, cause, "compile it without that execution mode")


def _imported(outline: Outline, live: Set[int]) -> Iterator[Obstacle]:
    imports = outline.index.imports
    callers = {callee: f for f in sorted(live, reverse=True) for callee in outline.called[f]}
    for callee in sorted(callers.keys() & imports.keys()):
        name, missing = outline.name(callers[callee]), imports[callee]
        cause = f"{show(name)} calls {show(missing)}, which this module does not define"
        yield Obstacle(name, cause, reasons.IMPORTED.remedy, needs_link=True)


def _private_globals(index: Index) -> Iterator[Obstacle]:
    near = (Space.FUNCTION, Space.GENERIC)
    variables = index.where(Operands.storage_class, near, index.declarations(op.Variable))
    for name in map(index.symbol, index.by_id(variables)):
        if not name.startswith("llvm."):
            cause = f"the variable {show(name)} is in private or generic space"
            remedy = "give globargs the bitcode, and not the SPIR-V"
            yield Obstacle(None, f"{cause}, outside any function", remedy)


def _has_pointer_vectors(index: Index) -> bool:
    elements = index.column(Operands.element_type, index.find(op.TypeVector))
    return any(index.opcode(index.definition(each)) in groups.POINTER_TYPES for each in elements)
