/* The way down to the driver, and OpenCL's two ways to hand back a result. */
#pragma once

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl_icd.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* From cl_ext_buffer_device_address, which older headers lack. */
#define MEM_DEVICE_PRIVATE_ADDRESS 0x5000
#define MEM_DEVICE_ADDRESS 0x5001
#define KERNEL_EXEC_INFO_DEVICE_PTRS 0x5002
typedef cl_int(CL_API_CALL *set_device_pointer_fn)(cl_kernel, cl_uint, cl_ulong);

extern cl_icd_dispatch driver; /* The next layer down, or the driver itself. */
extern atomic_bool unloading;

/* Answers a clGet*Info query. */
cl_int answer(const void *value, size_t size, size_t room, void *out, size_t *size_out);

/* Reports the status of a call that returns an object. */
static inline void *created(void *object, cl_int status, cl_int *status_out) {
    if (status_out)
        *status_out = status;
    return object;
}
