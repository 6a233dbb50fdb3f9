// Kernels still reach globals whose names are not ASCII, whatever the translator makes of those.
//! differs llvm-spirv garbles names that are not ASCII
//! launch show
//! launch show
__device__ int größe = 4;
__device__ int 計数 = 5;

KERNEL show(long *out) { out[0] = 計数 += größe++; }
