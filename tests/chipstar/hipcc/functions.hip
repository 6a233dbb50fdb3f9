// A table of device functions, a pointer that the host copies, and a virtual call.
#include "check.h"

using Operation = int (*)(int);
__device__ int calls;
__device__ int squared(int x) { return calls++, x * x; }
__device__ int negated(int x) { return calls++, -x; }
__device__ Operation table[] = {squared, negated};
__device__ Operation chosen;

__global__ void from_table(long *out, int which) { *out = table[which](9); }
__global__ void from_symbol(long *out) { *out = chosen(4); }
__global__ void from_argument(long *out, Operation operation) { *out = operation(5); }

struct Animal {
    __device__ virtual int legs() const = 0;
};
struct Bird : Animal {
    __device__ int legs() const override { return 2; }
};
struct Insect : Animal {
    int pairs = 3;
    __device__ int legs() const override { return 2 * pairs + 100 * calls; }
};
__device__ __noinline__ int count(const Animal &animal) { return animal.legs(); }
__global__ void virtually(long *out, int which) {
    Bird bird;
    Insect insect;
    *out = count(which ? static_cast<Animal &>(insect) : bird);
}

int main() {
    CHECK(result_of(from_table, 1, 0) == 81);
    CHECK(result_of(from_table, 1, 1) == -9);
    Operation copies[2];
    OK(hipMemcpyFromSymbol(copies, HIP_SYMBOL(table), sizeof copies));
    OK(hipMemcpyToSymbol(HIP_SYMBOL(chosen), &copies[1], sizeof copies[1]));
    CHECK(result_of(from_symbol) == -4);
    CHECK(result_of(from_argument, 1, copies[0]) == 25);
    CHECK(result_of(virtually, 1, 0) == 2);
    CHECK(result_of(virtually, 1, 1) == 406);
    puts("PASSED");
}
