// A whole HIP program, for chipStar's hipcc. rusticl cannot load it as hipcc builds it.
#include <hip/hip_runtime.h>

#include <cstdio>

__device__ float total;

__global__ void add() { atomicAdd(&total, 0.5f * threadIdx.x); }

int main() {
    float result = 0;
    add<<<1, 64>>>();
    if (hipMemcpyFromSymbol(&result, HIP_SYMBOL(total), sizeof result) != hipSuccess)
        return 1;
    printf("total: %g\n", result);
}
