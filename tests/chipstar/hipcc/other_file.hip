#include <hip/hip_runtime.h>

__device__ int balance = 20;
__device__ int deposit(int amount) { return atomicAdd(&balance, amount); }
