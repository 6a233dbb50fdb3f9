// Two names for one variable.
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
