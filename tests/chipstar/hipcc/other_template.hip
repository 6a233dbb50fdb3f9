#include <hip/hip_runtime.h>

template <class T> __device__ T counter = 40;
__global__ void count_there(long *out) { *out = counter<long> += 2; }
