/* A second layer, between ours and the real driver. It prints what the driver is asked to do, and
 * can hide the kinds of memory named in $SPY_HIDES, as devices without them do. */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static cl_icd_dispatch next, table;

#define NOTE(...) (printf("spy " __VA_ARGS__), fflush(stdout))

static int hides(const char *what) {
    const char *list = getenv("SPY_HIDES");
    return list && strstr(list, what);
}

static cl_int device_info(cl_device_id device, cl_device_info name, size_t room, void *out,
                          size_t *size) {
    cl_int status = next.clGetDeviceInfo(device, name, room, out, size);
    if (status != CL_SUCCESS || !out)
        return status;
    if (name == CL_DEVICE_SVM_CAPABILITIES && hides("svm"))
        *(cl_device_svm_capabilities *)out = 0;
    if (name == CL_DEVICE_MAX_MEM_ALLOC_SIZE && hides("large"))
        *(cl_ulong *)out = 1 << 20;
    const char *extension = "cl_ext_buffer_device_address";
    if (name == CL_DEVICE_EXTENSIONS && hides("addresses") && strstr(out, extension))
        memset(strstr(out, extension), ' ', strlen(extension));
    return status;
}

static void *svm_alloc(cl_context context, cl_svm_mem_flags flags, size_t size, cl_uint align) {
    void *memory = next.clSVMAlloc(context, flags, size, align);
    NOTE("alloc %p\n", memory);
    return memory;
}

static void svm_free(cl_context context, void *memory) {
    NOTE("free %p\n", memory);
    next.clSVMFree(context, memory);
}

static cl_int svm_copy(cl_command_queue queue, cl_bool blocking, void *to, const void *from,
                       size_t size, cl_uint count, const cl_event *events, cl_event *event) {
    NOTE("copy %p %p %zu\n", to, from, size);
    return next.clEnqueueSVMMemcpy(queue, blocking, to, from, size, count, events, event);
}

static cl_int exec_info(cl_kernel kernel, cl_kernel_exec_info name, size_t size,
                        const void *value) {
    flockfile(stdout);
    printf("spy list");
    for (size_t i = 0; i < size / sizeof(void *); i++)
        printf(" %p", ((void *const *)value)[i]);
    printf("\n");
    fflush(stdout);
    funlockfile(stdout);
    return next.clSetKernelExecInfo(kernel, name, size, value);
}

static cl_program from_il(cl_context context, const void *il, size_t size, cl_int *status) {
    NOTE("il %zu\n", size);
    return next.clCreateProgramWithIL(context, il, size, status);
}

cl_int clGetLayerInfo(cl_layer_info name, size_t room, void *out, size_t *size) {
    if (name != CL_LAYER_API_VERSION || (out && room < sizeof(cl_layer_api_version)))
        return CL_INVALID_VALUE;
    if (out)
        *(cl_layer_api_version *)out = CL_LAYER_API_VERSION_100;
    if (size)
        *size = sizeof(cl_layer_api_version);
    return CL_SUCCESS;
}

cl_int clInitLayer(cl_uint count, const cl_icd_dispatch *target, cl_uint *count_out,
                   const cl_icd_dispatch **table_out) {
    *count_out = sizeof table / sizeof(void *);
    if (count < *count_out)
        return CL_INVALID_VALUE;
    next = *target;
    table.clGetDeviceInfo = device_info;
    table.clSVMAlloc = svm_alloc;
    table.clSVMFree = svm_free;
    table.clEnqueueSVMMemcpy = svm_copy;
    table.clSetKernelExecInfo = exec_info;
    table.clCreateProgramWithIL = from_il;
    *table_out = &table;
    return CL_SUCCESS;
}

cl_int clInitLayerWithProperties(cl_uint count, const cl_icd_dispatch *target, cl_uint *count_out,
                                 const cl_icd_dispatch **table_out, const cl_ulong *properties) {
    (void)properties;
    return clInitLayer(count, target, count_out, table_out);
}

cl_int clDeinitLayer(void) { return CL_SUCCESS; }
