// llvmpipe would load through a null pointer on the path that is not taken.
//! kept value
//! launch step
//! launch aim
//! launch step
__device__ int value = 4;
__device__ int *cursor;

KERNEL aim(long *out) { cursor = &value; }
KERNEL step(long *out) { out[0] = cursor ? ++*cursor : -1; }
