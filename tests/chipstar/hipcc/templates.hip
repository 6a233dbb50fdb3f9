// Two files have the same variable template, and chipStar allocates it for only one of them.
// flags: other_template.hip
#include "check.h"

template <class T> __device__ T counter = 40;
__global__ void count_here(long *out) { *out = ++counter<long>; }
__global__ void count_there(long *out);

int main() {
    CHECK(result_of(count_here) == 41);
    CHECK(result_of(count_there) == 42);
    CHECK(result_of(count_here) == 42);
    puts("PASSED");
}
