// A variable and a function from another file.
// flags: -fgpu-rdc other_file.hip
#include "check.h"

extern __device__ int balance;
__device__ int deposit(int amount);

__global__ void pay_in(long *out) { *out = deposit(5), *out += 1000 * balance; }

int main() {
    CHECK(result_of(pay_in) == 25020);
    CHECK(result_of(pay_in) == 30025);
    puts("PASSED");
}
