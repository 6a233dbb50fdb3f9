// The host finds globals by names that are not ASCII.
//! excluded [spirv] llvm-spirv garbles names that are not ASCII
//! write größe = i32 64
//! launch show
//! read 計数
__device__ int größe = 4;
__device__ int 計数 = 5;

NOINLINE __device__ int erhöhen() { return 計数 += größe; }

KERNEL show(long *out) { out[0] = erhöhen(); }
