// A table that the host writes, and a counter that thousands of work-items update in a helper.
//! refused_step [llvm22 pocl as-is] is a constant
//! write weights = i32 1 2 3 4
//! launch count * 4096
//! read total
//! write weights+8 = i32 -30 400
//! launch count * 2048
//! read total
//! reset
//! read total
//! read weights
__constant__ int weights[4];
__device__ int total = 5;

NOINLINE __device__ void add(size_t item) { atomicAdd(&total, weights[item % 4]); }

KERNEL count(long *out) {
    add(get_global_id(0));
    if (get_global_id(0) == 0)
        out[0] = weights[2];
}
