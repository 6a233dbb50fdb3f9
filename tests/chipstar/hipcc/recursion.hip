// Recursion to another depth in each thread. An argument is a depth to go to first.
#include "check.h"

__device__ __noinline__ long paths(int steps, int budget) {
    if (steps < 2) return 1;
    if (!budget) return paths(steps - 1, 0) * 2 % 7 + steps;
    return paths(steps - 1, budget - 1) + paths(steps - 2, budget - 1);
}
__global__ void total(long *out, int extra, int budget) {
    *out = 0;
    __syncthreads();
    atomicAdd((unsigned long long *)out, paths(threadIdx.x % 8 + extra, budget));
}

int main(int count, char **arguments) {
    if (count > 1) result_of(total, 1, atoi(arguments[1]), 0);
    CHECK(result_of(total, 64, 0, 99) == 8 * (1 + 1 + 2 + 3 + 5 + 8 + 13 + 21));
    puts("PASSED");
}
