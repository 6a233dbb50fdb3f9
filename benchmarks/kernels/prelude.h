// Enough of HIP to compile both to SPIR-V and, as ROCm does, for an AMD card. Blocks have 256 threads.
#define __device__ __attribute__((device))
#define __constant__ __attribute__((constant))
#define __shared__ __attribute__((shared))
#define KERNEL extern "C" __attribute__((global)) void
struct dim3 { unsigned x, y, z; };
extern "C" int hipLaunchKernel(const void *, dim3, dim3, void **, unsigned long, struct Stream *);
#ifdef __AMDGCN__
#define THREAD __builtin_amdgcn_workitem_id_x()
#define BLOCK __builtin_amdgcn_workgroup_id_x()
#define FENCE(order) __builtin_amdgcn_fence(order, "workgroup")
#define SYNC() (FENCE(__ATOMIC_RELEASE), __builtin_amdgcn_s_barrier(), FENCE(__ATOMIC_ACQUIRE))
#else
__device__ unsigned long __spirv_BuiltInLocalInvocationId(int) __attribute__((const));
__device__ unsigned long __spirv_BuiltInWorkgroupId(int) __attribute__((const));
__device__ void __spirv_ControlBarrier(int, int, int) __attribute__((convergent));
#define THREAD (unsigned)__spirv_BuiltInLocalInvocationId(0)
#define BLOCK (unsigned)__spirv_BuiltInWorkgroupId(0)
#define SYNC() __spirv_ControlBarrier(2, 2, 0x110)
#endif
#define INDEX (int)(BLOCK * 256 + THREAD)
#define ADD(to, value, scope) __hip_atomic_fetch_add(to, value, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_##scope)
