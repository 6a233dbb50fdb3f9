// Sorts numbers into bins. The host writes the bins' edges, and the counts last from one launch
// to the next. histogram.bc is this file after:
//
//   clang-19 -x hip --offload=spirv64 --offload-device-only -nogpulib -nogpuinc -O2 \
//       -emit-llvm -c histogram.hip -o histogram.bc
//
// and histogram.spv is that, through llvm-spirv-19.

// What HIP's headers would declare, so that plain clang is enough.
#define __device__ __attribute__((device))
#define __constant__ __attribute__((constant))
#define __global__ __attribute__((global))
struct dim3 {
    unsigned x, y, z;
};
extern "C" int hipLaunchKernel(const void *, dim3, dim3, void **, unsigned long, void *);
__device__ unsigned long __spirv_BuiltInGlobalInvocationId(int);

__constant__ int edges[3];
__device__ int counts[4];

__attribute__((noinline)) __device__ void record(int value) {
    int bin = 0;
    for (int edge : edges)
        bin += value >= edge;
    __hip_atomic_fetch_add(&counts[bin], 1, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
}

extern "C" __global__ void histogram(const int *values) {
    record(values[__spirv_BuiltInGlobalInvocationId(0)]);
}
