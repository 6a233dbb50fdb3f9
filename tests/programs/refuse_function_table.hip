// An initialiser that holds the addresses of functions.
//! excluded [pocl spirv as-is|default|runtime] PoCL builds calls through function pointers, and then skips them
//! refused [llvm default|further] cannot be translated
//! translate --spirv-ext=+SPV_INTEL_function_pointers
//! kept operations
//! refused [llvmpipe|radeonsi] 'operations'.*function
//! refused [all|pack|opt] 'operations'.*function
//! launch call(1)
NOINLINE __device__ int negated(int x) { return -x; }
NOINLINE __device__ int doubled(int x) { return 2 * x; }
__device__ int (*operations[2])(int) = {negated, doubled};

KERNEL call(long *out, int which) { out[0] = operations[which](21); }
