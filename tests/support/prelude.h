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

// Outside OpenCL C, the translator knows built-in functions by these names only.
__device__ size_t __spirv_BuiltInGlobalInvocationId(int);
__device__ size_t __spirv_BuiltInLocalInvocationId(int);
__device__ void __spirv_ControlBarrier(int, int, int);
#define get_global_id(dimension) __spirv_BuiltInGlobalInvocationId(dimension)
#define get_local_id(dimension) __spirv_BuiltInLocalInvocationId(dimension)
#define barrier(flags) __spirv_ControlBarrier(2, 2, 0x10 | (flags) << 8)
__device__ float __spirv_ocl_frexp(float, int *);
__device__ __attribute__((address_space(3))) void *__spirv_GenericCastToPtrExplicit_ToLocal(void *, int);
#define split_float __spirv_ocl_frexp
// The host's version of this needs the array.
#define is_shared(pointer, array) (!!(void *)__spirv_GenericCastToPtrExplicit_ToLocal(pointer, 4))

template <class T> __device__ inline T atomicAdd(T *address, T value) {
#if __clang_major__ < 19 // The scoped built-in becomes a library call.
    return __sync_fetch_and_add(address, value);
#else // rusticl has no system scope.
    return __hip_atomic_fetch_add(address, value, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
#endif
}
