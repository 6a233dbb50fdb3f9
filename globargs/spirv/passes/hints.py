"""Mesa refuses a module for declaring a capability that it does not know, used or not."""

from collections.abc import Set

from globargs.model.target import Target
from globargs.spirv.binary import groups, op
from globargs.spirv.binary.capabilities import CAPABILITIES, Needs
from globargs.spirv.binary.enums import PARAMETER_ATTRIBUTE
from globargs.spirv.binary.index import Index
from globargs.spirv.binary.operands import mask_parameters, result_offset
from globargs.spirv.ir.program import Program

SUMMARY = "drops hints, and capabilities and extensions that nothing uses"

# Nothing that these allow changes what a kernel computes.
_HINTS = (
    *("CacheControlsINTEL", "FPFastMathModeINTEL", "FPGAArgumentInterfacesALTERA"),
    *("FPGABufferLocationALTERA", "FPGAClusterAttributesALTERA", "FPGAClusterAttributesV2ALTERA"),
    *("FPGADSPControlALTERA", "FPGAInvocationPipeliningAttributesALTERA", "FPMaxErrorINTEL"),
    *("FPGAKernelAttributesINTEL", "FPGAKernelAttributesv2INTEL", "FPGALatencyControlALTERA"),
    *("FPGALoopControlsALTERA", "FPGAMemoryAccessesALTERA", "FPGAMemoryAttributesALTERA"),
    *("GlobalVariableFPGADecorationsALTERA", "GlobalVariableHostAccessINTEL", "LoopFuseALTERA"),
    *("IndirectReferencesINTEL", "KernelAttributesINTEL", "MemoryAccessAliasingINTEL"),
    *("RegisterLimitsINTEL", "RuntimeAlignedAttributeALTERA", "SubgroupBufferPrefetchINTEL"),
    "UnstructuredLoopControlsINTEL",
)
_FAST_MATH_MODE = 40
_MEMORY_MASKS = {op.Load: 4, op.Store: 3, op.CopyMemory: 3, op.CopyMemorySized: 4}
_DECORATION_OFFSETS = {
    **dict.fromkeys(groups.DECORATIONS, 2),
    **dict.fromkeys((op.MemberDecorate, op.MemberDecorateString), 3),
}


def run(program: Program, target: Target) -> bool:
    index, editor = program.index, program.editor
    declared = {n: entry for n, entry in CAPABILITIES.items() if entry[0] in index.capabilities}
    hints = [name for name in declared if name in _HINTS]
    for name in hints:
        _strip(program, declared[name][2])
    unused = [name for name, (_, _, needs) in declared.items() if _is_unused(index, needs)]
    program.withdraw([*_HINTS, *unused])
    return bool(editor.removed)


def _is_unused(index: Index, needs: Needs) -> bool:
    """Only for vendors' capabilities, and where nothing but instructions could need one."""
    opcodes = needs.get("Opcode", ())
    return (
        needs.keys() == {"Opcode"}
        and min(opcodes) >= op.SubgroupShuffleINTEL
        and not index.has(*opcodes)
    )


def _strip(program: Program, needs: Needs) -> None:
    index, editor, words = program.index, program.editor, program.index.words
    for at in index.find(*needs.get("Opcode", ())):
        editor.remove(at)
        if offset := result_offset(index.opcode(at)):
            editor.forgotten.add(words[at + offset])
    for at in index.find(*groups.MODES):
        if words[at + 2] in needs.get("ExecutionMode", ()):
            editor.remove(at)
    attributes = {(PARAMETER_ATTRIBUTE, n) for n in needs.get("FunctionParameterAttribute", ())}
    for opcode, offset in _DECORATION_OFFSETS.items():
        for at in index.find(opcode):
            said = tuple(index.tail(at, offset))
            if said[0] in needs.get("Decoration", ()) or said in attributes:
                editor.remove(at)
            elif said[0] == _FAST_MATH_MODE:
                editor.words[at + offset + 1] &= ~sum(needs.get("FPFastMathMode", ()))
    for at in index.find(op.LoopMerge) if "LoopControl" in needs else ():
        editor.words[at + 3] = 0
        editor.resize(at, index.end(at) - at - 4, [])
    for at in index.find(*_MEMORY_MASKS) if "MemoryAccess" in needs else ():
        old = index.tail(at, _MEMORY_MASKS[index.opcode(at)]).tolist()
        if (new := _without(old, set(needs["MemoryAccess"]))) != old:
            editor.resize(at, len(old), new)


def _without(operands: list[int], bits: Set[int]) -> list[int]:
    """Each memory mask is followed by the parameters of its bits, lowest first."""
    pending, kept = operands[::-1], []
    while pending:
        mask = pending.pop()
        kept.append(mask & ~sum(bits))
        for bit in (1 << place for place in range(32) if mask >> place & 1):
            parameters = [pending.pop() for _ in mask_parameters(bit)]
            kept += [] if bit in bits else parameters
    return kept
