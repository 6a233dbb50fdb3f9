#include <hip/hip_runtime.h>

#include <cstdio>
#include <cstdlib>

#define CHECK(condition) \
    do { \
        if (!(condition)) { \
            printf("FAILED line %d: %s\n", __LINE__, #condition); \
            exit(1); \
        } \
    } while (0)
#define OK(call) CHECK((call) == hipSuccess)

// What a one-thread kernel writes through its only parameter.
template <class Kernel> long result_of(Kernel kernel) {
    long *device, host = -1;
    OK(hipMalloc(&device, sizeof host));
    hipLaunchKernelGGL(kernel, 1, 1, 0, 0, device);
    OK(hipGetLastError());
    OK(hipMemcpy(&host, device, sizeof host, hipMemcpyDeviceToHost));
    OK(hipFree(device));
    return host;
}
