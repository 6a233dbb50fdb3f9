"""The operand values that globargs names."""


class Space:
    CONSTANT = 0
    GLOBAL = 5
    FUNCTION = 7
    GENERIC = 8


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
    INT8 = 39


KERNEL_MODEL = 6
ALIGNED_ACCESS = 2
