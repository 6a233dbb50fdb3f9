// Recursion that the optimiser cannot turn into a loop.
//! excluded [as-is|default|all|pack|opt|further] only a target or a runtime repairs this
//! launch walk(6)
__device__ int visits;

NOINLINE __device__ int fibonacci(int n) {
    visits++;
    return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

KERNEL walk(long *out, int n) {
    out[0] = fibonacci(n);
    out[1] = visits;
}
