// Recursion can be lowered, but OpenCL forbids it and drivers crash on it.
//! excluded [llvm15 O2] llvm-spirv-15 decorates an addition twice
//! refused 'fibonacci.*' is recursive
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
