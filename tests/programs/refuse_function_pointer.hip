// A function that uses a global and is called through a pointer.
//! refused [llvm default|further] cannot be translated
//! translate --spirv-ext=+SPV_INTEL_function_pointers
//! kept count
//! refused [all|pack|target|opt] 'count'.*address
//! refused function pointer
//! launch call(1)
__device__ int count = 1;

NOINLINE __device__ int counted(int x) { return x + count++; }
NOINLINE __device__ int doubled(int x) { return 2 * x; }

KERNEL call(long *out, int which) {
    int (*volatile function)(int) = which ? counted : doubled;
    out[0] = function(which);
}
