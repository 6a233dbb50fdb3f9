// Variables that take no room.
//! excluded [llvm15] with typed pointers the array's type outlives it, and SPIR-V cannot write it
//! excluded [spirv] SPIR-V has no array of length 0
//! launch show(0)
//! launch show(1)
struct Empty {};
__device__ Empty empty;
__device__ int nothing[0];
__device__ int other = 6;

NOINLINE __device__ int first(const int *values, int count) { return count > 1 ? values[0] : -1; }
NOINLINE __device__ int exists(const Empty &) { return 1; }

KERNEL show(long *out, int count) {
    out[0] = first(nothing, count);
    out[1] = other++ + exists(empty);
}
