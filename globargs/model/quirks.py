"""What a driver lacks or gets wrong. tests/quirks/ shows each on the bare driver."""

from enum import Enum


class Quirk(Enum):
    """All of rusticl's devices have each, unless pipeline/targets.py says otherwise."""

    VALIDATES = "refuses a module that the validator refuses, unless its own front end wrote it"
    NO_DEBUG_INFO = "refuses llvm-spirv's debug information"
    NO_UNKNOWN_CAPABILITIES = "refuses a capability that it does not know, used or not"
    NO_GLOBALS_IN_SOURCE = "has Mesa's front end, with program-scope globals turned off"

    NO_IMPORTS = "cannot call a function that the module does not define"
    NO_CALLED_KERNELS = "refuses an entry point that is also called"
    NO_INLINE_ASSEMBLY = "has no inline assembly"
    NO_SIZE_QUERIES = "refuses OpSizeOf"
    NO_QUADS = "crashes on a quad operation"
    NO_FLOAT_MODES = "cannot keep subnormal floats, and may ignore a kernel's rounding mode"
    NO_PIPES = "has no pipes"
    NO_DEVICE_LAUNCHES = "cannot launch a kernel from the device"
    NO_BUILT_IN_CASTS = "never ends the build of a load through a cast of a built-in"
    NO_TANGLED_LOOPS = "may never finish with a loop that has two entries"
    NO_PRINTF_STARS = "has no `*` for a width or a precision in `printf`"
    PRINTS_ONLY_LITERALS = "prints only a whole constant string for `%s`"

    GENERIC_IS_GLOBAL = "takes a generic pointer that it cannot trace for a global one"
    NULL_IS_ALL_ONES = "has all ones as the null of local and private pointers"
    UNSIGNED_DIFFERENCES = "gives no negative distance between local or private pointers"
    NO_POINTER_CONSTANTS = "refuses a constant expression on pointers"
    NO_POINTER_VECTORS = "has no vectors of pointers"
    NO_UNTYPED_POINTERS = "crashes on untyped pointers"

    NO_PRIVATE_GLOBALS = "has no private or generic variable outside a function"
    NO_VARIABLE_ARRAYS = "has no arrays of variable length"
    MISJUDGES_COPIES = "takes a sized copy to touch only one element of its pointer's type"
    LOSES_POINTERS = "loses a pointer that a phi takes from a loop, when it unrolls that loop"
    LOADS_EAGERLY = "may load from an address that all lanes share, on a path not taken"
    ROUNDS_LOCAL_ADDRESSES = "rounds a local address down to a multiple of the access's size"
    SLOW_GLOBAL_READS = "has cheap loads for what all lanes share, but only in constant space"
    LONG_OFFSETS = "works out an offset in 64 bits even where it fits in 32"

    NO_SYSTEM_SCOPE = "has no system scope for atomics and fences"
    NO_FLOAT_ATOMICS = "aborts on an atomic operation on floats"
    NO_PRIVATE_ATOMICS = "crashes on an atomic in private memory"
    NO_NARROW_ATOMICS = "makes a misaligned 64-bit atomic of one with 8 or 16 bits"
    WIDE_WAVES = "may run wider subgroups than a kernel requires"
    NARROW_BLOCKS = "gives a kernel the device's largest work-groups only if it requires them"

    GROUP_IS_SUBGROUP = "does a work-group's reductions, scans and votes within each subgroup"
    FAULTY_MATH = "gets `tgamma`, `sign` and a few other functions wrong for some operands"
    UNFUSED_FMA = "rounds the product in an `fma` of doubles"
    ESTIMATES_DIVISION = "only estimates quotients, and the roots of doubles"
    MERGES_CONVERSIONS = "takes two conversions in a row for one"
    FULL_LAST_SUBGROUP = "gives a work-group's short last subgroup the size of the others"
    SHALLOW_INLINING = "crashes on a barrier or a subgroup's id in a function that it really calls"
    ROUNDS_REMAINDERS = "rounds `fmod` and its kin, which are exact in C"
    CLAMPS_CONVERSIONS = "clamps a float that is too large for a `char` or a `short`"
    REORDERS_SUMS = "reorders float sums where it may only fuse them with products"
