// Two names for one variable.
//! excluded [llc spirv] the back end crashes on its initialisers
//! excluded [llvm15 O0 spirv] llvm-spirv-15 aborts on an alias
//! launch step
//! launch step
//! read original
__device__ int original = 10;
extern __device__ int other_name __attribute__((alias("original")));

NOINLINE __device__ int by_alias() { return other_name += 5; }
NOINLINE __device__ int by_name() { return original *= 2; }

KERNEL step(long *out) {
    out[0] = by_alias();
    out[1] = by_name();
}
