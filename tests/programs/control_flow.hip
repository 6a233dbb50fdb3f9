// Addresses of globals that meet in switches, loops and selections.
//! excluded [llvm15 opt] llvm-spirv-15 puts the blocks of an optimised loop in an invalid order
//! excluded [llvm15 O2 as-is|default|all|pack|opt] llvm-spirv-15 puts the blocks of an optimised loop in an invalid order
//! kept [O0] left right
//! launch pick(0)
//! launch pick(2)
//! launch pick(5)
//! launch pick(9)
__device__ int left[4] = {1, 2, 3, 4};
__device__ int right[4] = {10, 20, 30, 40};

NOINLINE __device__ int *choose(int which) {
    switch (which) {
    case 0:
        return &left[2];
    case 5:
        return &right[1];
    case 2:
        return left;
    default:
        return &right[3];
    }
}

KERNEL pick(long *out, int which) {
    out[0] = *choose(which) += 100;
    for (int i = 0; i < which; i++)
        out[1] += (i & 1 ? left : right)[i % 4];
    out[2] = choose(which) == &left[2];
}
