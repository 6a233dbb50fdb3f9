"""The operand values that globargs names."""


class Space:
    CONSTANT = 0
    INPUT = 1
    LOCAL = 4
    GLOBAL = 5
    FUNCTION = 7
    GENERIC = 8
    CODE = 5605


class Decoration:
    SPEC_ID = 1
    ARRAY_STRIDE = 6
    PACKED = 10
    BUILT_IN = 11
    CONSTANT = 22
    OFFSET = 35
    LINKAGE = 41
    ALIGNMENT = 44
    ALIGNMENT_ID = 46
    REFERENCED_INDIRECTLY = 5602


class Linkage:
    EXPORT = 0
    IMPORT = 1
    LINK_ONCE = 2


class Capability:
    LINKAGE = 5
    INT64 = 11
    INT64_ATOMICS = 12
    INT16 = 22
    INT8 = 39
    GROUP_NON_UNIFORM = 61
    GROUP_NON_UNIFORM_BALLOT = 64
    GROUP_NON_UNIFORM_QUAD = 68


class Mode:
    LOCAL_SIZE = 17
    LOCAL_SIZE_HINT = 18
    VECTOR_TYPE_HINT = 30
    INITIALIZER = 33
    FINALIZER = 34
    SUBGROUP_SIZE = 35
    LOCAL_SIZE_ID = 38


class Scope:
    CROSS_DEVICE = 0
    DEVICE = 1
    WORKGROUP = 2
    SUBGROUP = 3


class BuiltIn:
    NUM_WORKGROUPS = 24
    WORKGROUP_SIZE = 25
    WORKGROUP_ID = 26
    LOCAL_ID = 27
    WORK_DIM = 30
    GLOBAL_SIZE = 31
    ENQUEUED_WORKGROUP_SIZE = 32
    GLOBAL_OFFSET = 33
    SUBGROUP_SIZE = 36
    SUBGROUP_MAX_SIZE = 37
    NUM_SUBGROUPS = 38
    NUM_ENQUEUED_SUBGROUPS = 39
    SUBGROUP_ID = 40
    SUBGROUP_LOCAL_ID = 41


KERNEL_MODEL = 6
ALIGNED_ACCESS = 2
PARAMETER_ATTRIBUTE = 38
BY_VALUE = 2
INLINE, DONT_INLINE = 1, 2
LISTS_EVERY_VARIABLE = 0x10400
"""From this version, an entry point's interface has every variable that it uses."""
