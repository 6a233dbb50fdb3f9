// Shuffles and votes over two warps of 32.
#include "check.h"

__global__ void reduce(long *out) {
    int sum = threadIdx.x;
    for (int distance = warpSize / 2; distance; distance /= 2)
        sum += __shfl_down(sum, distance);
    unsigned long long thirds = __ballot(threadIdx.x % 3 == 0);
    if (threadIdx.x == 32)
        *out = long(thirds) * 10000 + sum;
}

int main() {
    CHECK(result_of(reduce, 64) == 0x92492492L * 10000 + (32 + 63) * 16);
    puts("PASSED");
}
