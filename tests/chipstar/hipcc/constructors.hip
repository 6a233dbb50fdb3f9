// Constructors run once, in order, and again after a reset.
// flags: -fgpu-allow-device-init
#include "check.h"

__device__ int issued = 10;
struct Ticket {
    int number;
    __device__ Ticket() : number(++issued) {}
};
__device__ Ticket early, late;

__global__ void show(long *out) { *out = early.number++ * 100 + late.number; }

int main() {
    for (int round = 0; round < 2; round++) {
        CHECK(result_of(show) == 1112);
        CHECK(result_of(show) == 1212);
        OK(hipDeviceReset());
    }
    puts("PASSED");
}
