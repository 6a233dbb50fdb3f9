"""Opcodes that are treated alike."""

from globargs.spirv.binary import op

FIRST_VENDOR = 4096

VARIABLES = (op.Variable, op.UntypedVariableKHR)
POINTER_TYPES = (op.TypePointer, op.TypeUntypedPointerKHR)
EXTENDED = (op.ExtInst, op.ExtInstWithForwardRefsKHR)
REPLICATED = (op.ConstantCompositeReplicateEXT, op.SpecConstantCompositeReplicateEXT)
COMPOSITES = (op.ConstantComposite, op.SpecConstantComposite, *REPLICATED)
CONTINUATIONS = (
    op.TypeStructContinuedINTEL,
    op.ConstantCompositeContinuedINTEL,
    op.SpecConstantCompositeContinuedINTEL,
)
POINTER_CASTS = (
    op.Bitcast,
    op.CopyObject,
    op.PtrCastToGeneric,
    op.GenericCastToPtr,
    op.GenericCastToPtrExplicit,
)
TYPED_CHAINS = (
    op.AccessChain,
    op.InBoundsAccessChain,
    op.PtrAccessChain,
    op.InBoundsPtrAccessChain,
)
UNTYPED_CHAINS = (
    op.UntypedAccessChainKHR,
    op.UntypedInBoundsAccessChainKHR,
    op.UntypedPtrAccessChainKHR,
    op.UntypedInBoundsPtrAccessChainKHR,
)
ELEMENT_CHAINS = (
    op.PtrAccessChain,
    op.InBoundsPtrAccessChain,
    op.UntypedPtrAccessChainKHR,
    op.UntypedInBoundsPtrAccessChainKHR,
)
"""Their first index steps over whole objects, as in C's pointer arithmetic."""
POINTER_STEPS = (*POINTER_CASTS, *TYPED_CHAINS, *UNTYPED_CHAINS)
NUMERIC = frozenset(
    {
        *range(op.ConvertFToU, op.ConvertPtrToU),
        *range(op.SNegate, op.Select),
        *range(op.IEqual, op.Not + 1),
    }
)
"""They neither take nor give a pointer."""

HEADINGS = (op.Capability, op.Extension, op.ExtInstImport, op.MemoryModel, op.EntryPoint)
MODES = (op.ExecutionMode, op.ExecutionModeId)
SOURCES = (op.String, op.Source, op.SourceContinued, op.SourceExtension)
NAMES = (op.Name, op.MemberName)
DECORATIONS = (op.Decorate, op.DecorateId, op.DecorateString)
ANNOTATIONS = (
    *DECORATIONS,
    op.MemberDecorate,
    op.MemberDecorateString,
    op.DecorationGroup,
    op.GroupDecorate,
    op.GroupMemberDecorate,
)
PREAMBLE = (*HEADINGS, *MODES, *SOURCES, *NAMES, op.ModuleProcessed, *ANNOTATIONS)

SCOPED_GROUPS = (
    *range(op.GroupAll, op.GroupSMax + 1),
    *range(op.GroupNonUniformElect, op.GroupNonUniformQuadSwap + 1),
    op.GroupNonUniformRotateKHR,
    *range(op.GroupIMulKHR, op.GroupLogicalXorKHR + 1),
)
"""Their first operand says whether they span a subgroup or the work-group."""
INTEL_SUBGROUPS = tuple(range(op.SubgroupShuffleINTEL, op.SubgroupImageBlockWriteINTEL + 1))
BRANCHES = (op.Branch, op.BranchConditional, op.Switch)
MERGE_HINTS = (op.LoopMerge, op.SelectionMerge)
FLOAT_ATOMICS = (op.AtomicFAddEXT, op.AtomicFMinEXT, op.AtomicFMaxEXT)
ATOMICS = (
    *range(op.AtomicLoad, op.AtomicXor + 1),
    op.AtomicFlagTestAndSet,
    op.AtomicFlagClear,
    *FLOAT_ATOMICS,
)
"""Their first operands are the pointer, the scope and the semantics."""
