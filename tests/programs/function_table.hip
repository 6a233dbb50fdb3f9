// An initialiser that holds the addresses of functions.
//! translate --spirv-ext=+SPV_INTEL_function_pointers
//! kept operations
//! refused [all|pack|opt] 'operations'.*function
//! excluded [as-is|default|further] plain `lower` leaves pointers to functions as they are
//! launch call(1)
//! launch call(0)
NOINLINE __device__ int negated(int x) { return -x; }
NOINLINE __device__ int doubled(int x) { return 2 * x; }
__device__ int (*operations[2])(int) = {negated, doubled};

KERNEL call(long *out, int which) { out[0] = operations[which](21); }
