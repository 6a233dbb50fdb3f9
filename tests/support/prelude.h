// Enough of HIP to compile device code with plain clang and no SDK.
#pragma once

#define __device__ __attribute__((device))
#define __host__ __attribute__((host))
#define __global__ __attribute__((global))
#define __constant__ __attribute__((constant))
#define __shared__ __attribute__((shared))
#define NOINLINE __attribute__((noinline))
#define KERNEL extern "C" __global__ void

typedef __SIZE_TYPE__ size_t;

struct dim3 {
    unsigned x, y, z;
};
extern "C" int hipLaunchKernel(const void *, dim3, dim3, void **, size_t, void *);
extern "C" __device__ int printf(const char *, ...);

// OpenCL's built-in functions, which the translator knows by their mangled names.
__device__ size_t get_global_id(unsigned);
__device__ size_t get_local_id(unsigned);
__device__ void barrier(unsigned);

template <class T> __device__ inline T atomicAdd(T *address, T value) {
    return __sync_fetch_and_add(address, value);
}
