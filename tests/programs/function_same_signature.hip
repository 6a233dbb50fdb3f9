// Functions that call through pointers of their own signature, and are not recursive.
//! excluded [as-is|default|all|pack|opt|further] only a target or a runtime repairs this
//! translate --spirv-ext=+SPV_INTEL_function_pointers
//! excluded [llvm15 spirv] llvm-spirv-15 writes one function inside another
//! launch run(3)
struct Big {
    long values[5];
};
__device__ int leaf(int x);
__device__ int middle(int x);
__device__ int outer(int x);
__device__ int (*chain[3])(int) = {leaf, middle, outer};
__device__ int steps;

NOINLINE __device__ int leaf(int x) { return x + ++steps; }
NOINLINE __device__ int middle(int x) { return 10 * chain[0](x); }
NOINLINE __device__ int outer(int x) { return chain[1](x) + chain[0](x); }
NOINLINE __device__ Big grown(Big from, int *by) { return from.values[4] += *by, from; }
__device__ Big (*grow)(Big, int *) = grown;

KERNEL run(long *out, int x) {
    for (int i = 0; i < 3; i++)
        out[i] = chain[i](x);
    out[3] = grow(Big{{1, 2, 3, 4, 5}}, &x).values[4];
}
