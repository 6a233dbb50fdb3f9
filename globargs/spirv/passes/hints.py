"""Mesa refuses a module for declaring a capability that it does not know, used or not."""

from collections.abc import Set

from globargs.model.target import Target
from globargs.spirv.analysis.pointers import PLAIN_ACCESSES
from globargs.spirv.binary import groups, op
from globargs.spirv.binary.capabilities import CAPABILITIES, Needs
from globargs.spirv.binary.enums import Decoration
from globargs.spirv.binary.index import Index
from globargs.spirv.binary.named import Operands
from globargs.spirv.binary.operands import mask_parameters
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
_DECORATIONS = (*groups.DECORATIONS, op.MemberDecorate, op.MemberDecorateString)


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
    index, editor = program.index, program.editor
    for at in index.find(*needs.get("Opcode", ())):
        editor.delete(at)
    for at in index.where(Operands.mode, needs.get("ExecutionMode", ()), index.find(*groups.MODES)):
        editor.remove(at)
    unwanted, attributes = needs.get("Decoration", ()), needs.get("FunctionParameterAttribute", ())
    kinds = (*unwanted, Decoration.ATTRIBUTE, Decoration.FAST_MATH)
    for mark in index.views(index.where(Operands.decoration, kinds, index.find(*_DECORATIONS))):
        if mark.decoration == Decoration.FAST_MATH:
            place = index.place(Operands.parameter, mark.at)
            bits = sum(needs.get("FPFastMathMode", ()))
            # With no flag left it would forbid fusing, which was all that it allowed.
            if mark.parameter and not mark.parameter & ~bits:
                editor.remove(mark.at)
            else:
                editor.words[place] &= ~bits
        elif mark.decoration in unwanted or mark.parameter in attributes:
            editor.remove(mark.at)
    for merge in index.each(op.LoopMerge) if "LoopControl" in needs else ():
        editor.put(merge.at, Operands.loop_control, 0)
        editor.resize(merge.at, len(merge.after(Operands.loop_control)), [])
    for access in index.each(*PLAIN_ACCESSES) if "MemoryAccess" in needs else ():
        old = list(access.memory_operands)
        if (new := _without(old, set(needs["MemoryAccess"]))) != old:
            editor.resize(access.at, len(old), new)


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
