// Globals that the host cannot name: statics, constant tables and string literals.
#include "check.h"

template <int STEP> __device__ __noinline__ int next() {
    static int last = 100;
    return last += STEP;
}
__global__ void count(long *out) { *out = next<1>() * 1000 + next<7>(); }

__global__ void look_up(long *out, int at) {
    const short primes[] = {2, 3, 5, 7, 11, 13, 17, 19};
    *out = primes[at] * 1000 + "abcdefgh"[at];
}

__device__ int offset = 40;
__global__ void with_dynamic_shared(long *out) {
    extern __shared__ int cells[];
    cells[threadIdx.x] = offset + threadIdx.x;
    __syncthreads();
    assert(cells[0] == offset);
    if (threadIdx.x == 0)
        *out = cells[7];
}

int main() {
    CHECK(result_of(count) == 101107);
    CHECK(result_of(count) == 102114);
    CHECK(result_of(look_up, 1, 5) == 13000 + 'f');
    CHECK(result_of(with_dynamic_shared, 8) == 47);
    puts("PASSED");
}
