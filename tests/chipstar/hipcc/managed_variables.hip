// flags: managed_other.hip managed_early.cpp
#include "check.h"

__managed__ int counter = 5;
__device__ __managed__ long table[300] = {1, 2, 3};
__managed__ float host_only = 1.5f;
static __managed__ int same_name = 10;
struct alignas(512) Wide { int value; };
__managed__ Wide wide = {7};
__device__ int plain = 100;

int bump_in_other_file();
int seen_before_main();

__global__ void step() {
    table[threadIdx.x] += counter + plain;
    if (!threadIdx.x)
        wide.value += same_name++;
}

__global__ void twice(int *value) { *value *= 2; }

int main() {
    CHECK(counter == 5 && table[2] == 3 && table[299] == 0 && host_only == 1.5f);
    CHECK(wide.value == 7 && (size_t)&wide % 512 == 0);
    OK(hipMemAdvise(table, sizeof table, hipMemAdviseSetReadMostly, 0));
    OK(hipMemPrefetchAsync(table, sizeof table, 0));
    counter = 20;
    step<<<1, 256>>>();
    twice<<<1, 1>>>(&counter);
    OK(hipDeviceSynchronize());
    CHECK(table[0] == 121 && table[255] == 120 && table[256] == 0 && counter == 40);
    CHECK(seen_before_main() == 51 && bump_in_other_file() == 52);
    CHECK(same_name == 11 && wide.value == 17);

    long value = 9;
    size_t size = 0;
    void *address = nullptr;
    CHECK(hipMemcpyToSymbol(HIP_SYMBOL(table), &value, 8, 8) == hipSuccess && table[1] == 9);
    OK(hipMemcpyFromSymbolAsync(&value, HIP_SYMBOL(table), 8, 16, hipMemcpyDeviceToHost));
    OK(hipDeviceSynchronize());
    CHECK(value == 123);
    CHECK(hipMemcpyToSymbol(HIP_SYMBOL(counter), &value, 8) == hipErrorInvalidValue);
    CHECK(hipGetSymbolSize(&size, HIP_SYMBOL(table)) == hipSuccess && size == sizeof table);
    CHECK(hipGetSymbolAddress(&address, HIP_SYMBOL(table)) == hipSuccess && address == table);
    CHECK(hipMemcpyFromSymbol(&counter, HIP_SYMBOL(plain), 4) == hipSuccess && counter == 100);

    OK(hipDeviceReset());
    CHECK(counter == 5);
    step<<<1, 1>>>();
    OK(hipDeviceSynchronize());
    CHECK(table[0] == 106);
    puts("PASSED");
}
