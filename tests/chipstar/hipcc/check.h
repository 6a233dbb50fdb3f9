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

// What a kernel, launched as one block, writes through its first parameter.
template <class Kernel, class... Rest> long result_of(Kernel kernel, int threads = 1, Rest... rest) {
    long *device, host = -1;
    OK(hipMalloc(&device, sizeof host));
    hipLaunchKernelGGL(kernel, 1, threads, 1024, 0, device, rest...);
    OK(hipGetLastError());
    OK(hipMemcpy(&host, device, sizeof host, hipMemcpyDeviceToHost));
    OK(hipFree(device));
    return host;
}
