// flags: -fgpu-rdc managed_defined.hip
#include "check.h"

extern __managed__ int total;
template <int N> __managed__ int each = N;
void add_in_other_file(int amount);

__global__ void triple() { total *= 3, each<4> *= 3; }

int main() {
    CHECK(total == 4 && each<4> == 4);
    total++;
    add_in_other_file(2);
    triple<<<1, 1>>>();
    OK(hipDeviceSynchronize());
    CHECK(total == 21 && each<4> == 18);
    puts("PASSED");
}
