"""The opcodes that globargs names, spelt as in the specification, and groups of them."""

Undef = 1
SourceContinued = 2
Source = 3
SourceExtension = 4
Name = 5
MemberName = 6
String = 7
Line = 8
Extension = 10
ExtInstImport = 11
ExtInst = 12
MemoryModel = 14
EntryPoint = 15
ExecutionMode = 16
Capability = 17
TypeVoid = 19
TypeBool = 20
TypeInt = 21
TypeFloat = 22
TypeVector = 23
TypeArray = 28
TypeStruct = 30
TypePointer = 32
TypeFunction = 33
ConstantTrue = 41
ConstantFalse = 42
Constant = 43
ConstantComposite = 44
ConstantNull = 46
SpecConstantTrue = 48
SpecConstantFalse = 49
SpecConstant = 50
SpecConstantComposite = 51
SpecConstantOp = 52
Function = 54
FunctionParameter = 55
FunctionEnd = 56
FunctionCall = 57
Variable = 59
Load = 61
Store = 62
CopyMemory = 63
CopyMemorySized = 64
AccessChain = 65
InBoundsAccessChain = 66
PtrAccessChain = 67
InBoundsPtrAccessChain = 70
Decorate = 71
MemberDecorate = 72
DecorationGroup = 73
GroupDecorate = 74
GroupMemberDecorate = 75
VectorExtractDynamic = 77
VectorInsertDynamic = 78
VectorShuffle = 79
CompositeConstruct = 80
CompositeExtract = 81
CompositeInsert = 82
CopyObject = 83
ConvertFToU = 109
UConvert = 113
SConvert = 114
ConvertPtrToU = 117
ConvertUToPtr = 120
PtrCastToGeneric = 121
GenericCastToPtr = 122
GenericCastToPtrExplicit = 123
Bitcast = 124
SNegate = 126
IAdd = 128
ISub = 130
IMul = 132
UDiv = 134
SDiv = 135
UMod = 137
SRem = 138
SMod = 139
LogicalEqual = 164
LogicalNotEqual = 165
LogicalOr = 166
LogicalAnd = 167
LogicalNot = 168
Select = 169
IEqual = 170
INotEqual = 171
UGreaterThan = 172
SGreaterThan = 173
UGreaterThanEqual = 174
SGreaterThanEqual = 175
ULessThan = 176
SLessThan = 177
ULessThanEqual = 178
SLessThanEqual = 179
ShiftRightLogical = 194
ShiftRightArithmetic = 195
ShiftLeftLogical = 196
BitwiseOr = 197
BitwiseXor = 198
BitwiseAnd = 199
Not = 200
AtomicLoad = 227
AtomicStore = 228
AtomicExchange = 229
AtomicCompareExchange = 230
AtomicCompareExchangeWeak = 231
AtomicXor = 242
Phi = 245
Label = 248
Branch = 249
BranchConditional = 250
Switch = 251
Return = 253
EnqueueKernel = 292
GetKernelPreferredWorkGroupSizeMultiple = 296
NoLine = 317
AtomicFlagTestAndSet = 318
AtomicFlagClear = 319
GetKernelLocalSizeForSubgroupCount = 325
GetKernelMaxNumSubgroups = 326
ModuleProcessed = 330
ExecutionModeId = 331
DecorateId = 332
TypeUntypedPointerKHR = 4417
UntypedVariableKHR = 4418
UntypedAccessChainKHR = 4419
UntypedInBoundsAccessChainKHR = 4420
UntypedPtrAccessChainKHR = 4423
UntypedInBoundsPtrAccessChainKHR = 4424
ExtInstWithForwardRefsKHR = 4433
ConstantCompositeReplicateEXT = 4461
SpecConstantCompositeReplicateEXT = 4462
CompositeConstructReplicateEXT = 4463
ConstantFunctionPointerINTEL = 5600
FunctionPointerCallINTEL = 5601
AtomicFMinEXT = 5614
AtomicFMaxEXT = 5615
DecorateString = 5632
MemberDecorateString = 5633
AtomicFAddEXT = 6035
TypeStructContinuedINTEL = 6090
ConstantCompositeContinuedINTEL = 6091
SpecConstantCompositeContinuedINTEL = 6092
CompositeConstructContinuedINTEL = 6096

FIRST_VENDOR = 4096

VARIABLES = (Variable, UntypedVariableKHR)
POINTER_TYPES = (TypePointer, TypeUntypedPointerKHR)
EXTENDED = (ExtInst, ExtInstWithForwardRefsKHR)
REPLICATED = (ConstantCompositeReplicateEXT, SpecConstantCompositeReplicateEXT)
COMPOSITES = (ConstantComposite, SpecConstantComposite, *REPLICATED)
CONTINUATIONS = (
    TypeStructContinuedINTEL,
    ConstantCompositeContinuedINTEL,
    SpecConstantCompositeContinuedINTEL,
)
POINTER_CASTS = (Bitcast, CopyObject, PtrCastToGeneric, GenericCastToPtr, GenericCastToPtrExplicit)
TYPED_CHAINS = (AccessChain, InBoundsAccessChain, PtrAccessChain, InBoundsPtrAccessChain)
UNTYPED_CHAINS = (
    UntypedAccessChainKHR,
    UntypedInBoundsAccessChainKHR,
    UntypedPtrAccessChainKHR,
    UntypedInBoundsPtrAccessChainKHR,
)
ELEMENT_CHAINS = (
    PtrAccessChain,
    InBoundsPtrAccessChain,
    UntypedPtrAccessChainKHR,
    UntypedInBoundsPtrAccessChainKHR,
)
"""Their first index steps over whole objects, as in C's pointer arithmetic."""
POINTER_STEPS = (*POINTER_CASTS, *TYPED_CHAINS, *UNTYPED_CHAINS)
BASE_OFFSETS = {opcode: 4 if opcode in UNTYPED_CHAINS else 3 for opcode in POINTER_STEPS}
"""Where each has the pointer that it starts from."""
NUMERIC = frozenset(
    {*range(ConvertFToU, ConvertPtrToU), *range(SNegate, Select), *range(IEqual, Not + 1)}
)
"""They neither take nor give a pointer."""

HEADINGS = (Capability, Extension, ExtInstImport, MemoryModel, EntryPoint)
MODES = (ExecutionMode, ExecutionModeId)
SOURCES = (String, Source, SourceContinued, SourceExtension)
NAMES = (Name, MemberName)
DECORATIONS = (Decorate, DecorateId, DecorateString)
ANNOTATIONS = (
    *DECORATIONS,
    MemberDecorate,
    MemberDecorateString,
    DecorationGroup,
    GroupDecorate,
    GroupMemberDecorate,
)
PREAMBLE = (*HEADINGS, *MODES, *SOURCES, *NAMES, ModuleProcessed, *ANNOTATIONS)
