// The atomics for which chipStar links a library when the program runs.
#include "check.h"

template <class Real> __device__ Real sum;
__device__ float least = 1000, most = -1000;

template <class Real> __global__ void add(long *out) {
    __shared__ Real first_in_shared;
    if (threadIdx.x == 0)
        first_in_shared = 0;
    __syncthreads();
    atomicAdd(&first_in_shared, Real(0.5));
    atomicAdd(&sum<Real>, Real(threadIdx.x));
    __syncthreads();
    if (threadIdx.x == 0)
        *out = long(first_in_shared) * 10000 + long(atomicAdd(&sum<Real>, Real(0)));
}

__global__ void bound(long *out) {
    atomicMin(&least, threadIdx.x - 5.0f);
    atomicMax(&most, threadIdx.x - 5.0f);
    __syncthreads();
    if (threadIdx.x == 0)
        *out = long(atomicAdd(&least, 0.0f)) * 100 + long(atomicAdd(&most, 0.0f));
}

int main() {
    CHECK(result_of(add<float>, 64) == 322016);
    CHECK(result_of(add<double>, 64) == 322016);
    CHECK(result_of(bound, 64) == -500 + 58);
    puts("PASSED");
}
