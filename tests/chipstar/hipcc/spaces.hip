// Pointers that are private, shared or global, depending on the thread.
#include "check.h"

__device__ int everyones[64];
struct View {
    int *start;
    int length;
};

__device__ __noinline__ void number(View view, int first) {
    for (int i = 0; i < view.length; i++)
        view.start[i] = first + i;
}

__global__ void mix(long *out, int length) {
    __shared__ int blocks[64];
    __shared__ int total;
    int own[4], thread = threadIdx.x;
    View views[] = {{own, length}, {blocks + 4 * thread, length}, {everyones + 4 * thread, length}};
    if (thread == 0)
        total = 0;
    __syncthreads();
    number(views[thread % 3], 10 * thread);
    atomicAdd(&total, thread % 3 == 0 ? own[3] : thread % 3 == 1 ? blocks[4 * thread + 3]
                                                                 : everyones[4 * thread + 3]);
    __syncthreads();
    if (thread == 0)
        *out = total;
}

__global__ void say(long *, int shift) {
    char word[] = "O@RRDC";
    for (int i = 0; word[i]; i++)
        word[i] += shift;
    printf("%s\n", word);
}

int main() {
    CHECK(result_of(mix, 16, 4) == 10 * 120 + 3 * 16);
    result_of(say, 1, 1);
}
