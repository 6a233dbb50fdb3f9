// An initialiser that holds the addresses of functions.
//! refused [llvm default|further] cannot be translated
//! translate --spirv-ext=+SPV_INTEL_function_pointers
//! kept operations
//! refused [all|pack|target|opt] 'operations'.*function
//! refused function pointer
//! launch call(1)
NOINLINE __device__ int negated(int x) { return -x; }
NOINLINE __device__ int doubled(int x) { return 2 * x; }
__device__ int (*operations[2])(int) = {negated, doubled};

KERNEL call(long *out, int which) { out[0] = operations[which](21); }
