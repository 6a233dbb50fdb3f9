#include <hip/hip_runtime.h>

static __managed__ int same_name = 50;

static __global__ void bump() { same_name++; }

int bump_in_other_file() {
    bump<<<1, 1>>>();
    (void)hipDeviceSynchronize();
    return same_name;
}
