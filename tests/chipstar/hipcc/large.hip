// Megabytes of zeros and of data, which a reset must restore to the last element.
// flags: -fconstexpr-steps=9999999
#include "check.h"

constexpr int COUNT = 1 << 20;
struct Squares {
    unsigned values[COUNT / 8];
    constexpr Squares() : values() {
        for (unsigned i = 0; i < COUNT / 8; i++)
            values[i] = i * i + 1;
    }
};
__device__ Squares squares;
__device__ long zeros[COUNT];

__global__ void dirty(long *out) {
    static long hidden[COUNT];
    int last = COUNT - 1 - threadIdx.x;
    *out = long(squares.values[last / 8]++) + zeros[last]++ + hidden[last]++;
}

int main() {
    const long last = unsigned(COUNT / 8 - 1) * unsigned(COUNT / 8 - 1) + 1;
    for (int round = 0; round < 2; round++) {
        CHECK(result_of(dirty) == last);
        CHECK(result_of(dirty) == last + 3);
        OK(hipDeviceReset());
    }
    puts("PASSED");
}
