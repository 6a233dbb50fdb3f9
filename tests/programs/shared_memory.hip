// A work-group variable is left alone.
//! launch stage(2)
//! launch stage(3)
__device__ int source[4] = {3, 1, 4, 1};

KERNEL stage(long *out, int factor) {
    __shared__ int tile[4];
    for (int i = 0; i < 4; i++)
        tile[i] = source[i] * factor;
    barrier(1);
    for (int i = 0; i < 4; i++)
        out[i] = source[i] = tile[(i + factor) % 4];
}
