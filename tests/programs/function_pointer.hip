// A function that uses a global and is called through a pointer.
//! excluded [llc spirv] the back end selects between pointers of different types
//! translate --spirv-ext=+SPV_INTEL_function_pointers
//! kept count
//! refused [all|pack|opt] 'count'.*address
//! excluded [as-is|default|further] plain `lower` leaves pointers to functions as they are
//! launch call(1)
//! launch call(0)
//! launch call(1)
__device__ int count = 1;

NOINLINE __device__ int counted(int x) { return x + count++; }
NOINLINE __device__ int doubled(int x) { return 2 * x; }

KERNEL call(long *out, int which) {
    int (*volatile function)(int) = which ? counted : doubled;
    out[0] = function(which);
}
