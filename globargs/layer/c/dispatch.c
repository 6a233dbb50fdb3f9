#include "dispatch.h"
#include "binary.h"
#include "binding.h"
#include "buffers.h"
#include "build.h"
#include "copy.h"
#include "device.h"
#include "event.h"
#include "gate.h"
#include "kernel.h"
#include "launch.h"
#include "offer.h"
#include "query.h"
#include "recycling.h"

#include <unistd.h>

enum { ENTRY_COUNT = sizeof(cl_icd_dispatch) / sizeof(void *) };

static cl_icd_dispatch layer;
static atomic_int loaders;

static cl_program CL_API_CALL from_il_khr(cl_context context, const void *il, size_t size,
                                          cl_int *status) {
    if (context_is_served(context))
        return program_from_il(context, il, size, status);
    clCreateProgramWithILKHR_fn real =
        (clCreateProgramWithILKHR_fn)context_extension(context, "clCreateProgramWithILKHR");
    return real ? real(context, il, size, status) : created(NULL, CL_INVALID_CONTEXT, status);
}

/* The driver's own version of an extension function. */
static void *kernel_extension(cl_kernel kernel, const char *name) {
    cl_context context;
    if (driver.clGetKernelInfo(kernel, CL_KERNEL_CONTEXT, sizeof context, &context, NULL))
        return NULL;
    return context_extension(context, name);
}

static cl_int CL_API_CALL set_device_pointer(cl_kernel kernel, cl_uint index, cl_ulong address) {
    if (kernel_hides(kernel, index))
        return CL_INVALID_ARG_INDEX;
    set_device_pointer_fn real =
        (set_device_pointer_fn)kernel_extension(kernel, "clSetKernelArgDevicePointerEXT");
    cl_int status = real ? real(kernel, index, address) : CL_INVALID_KERNEL;
    return binding_note(kernel, status, SET_DEVICE_POINTER, index, sizeof address, &address);
}

static cl_int CL_API_CALL set_svm_pointer_arm(cl_kernel kernel, cl_uint index, const void *value) {
    if (kernel_hides(kernel, index))
        return CL_INVALID_ARG_INDEX;
    __typeof__(&set_svm_pointer_arm) real = kernel_extension(kernel, "clSetKernelArgSVMPointerARM");
    cl_int status = real ? real(kernel, index, value) : CL_INVALID_KERNEL;
    return binding_note(kernel, status, SET_SVM, index, sizeof value, &value);
}

static cl_int CL_API_CALL set_exec_info_arm(cl_kernel kernel, cl_uint name, size_t size,
                                            const void *value) {
    if (kernel_find(kernel))
        return binding_set_exec_info(kernel, name, size, value);
    __typeof__(&set_exec_info_arm) real = kernel_extension(kernel, "clSetKernelExecInfoARM");
    return real ? real(kernel, name, size, value) : CL_INVALID_KERNEL;
}

/* A function that is fetched by name would go round the dispatch table. */
static void *intercept(const char *name, void *real) {
    const struct {
        const char *name;
        void *function;
    } ours[] = {
        {"clCreateProgramWithILKHR", from_il_khr},
        {"clSetKernelArgDevicePointerEXT", set_device_pointer},
        {"clSetKernelArgSVMPointerARM", set_svm_pointer_arm},
        {"clSetKernelExecInfoARM", set_exec_info_arm},
        {"clSetProgramSpecializationConstant", layer.clSetProgramSpecializationConstant},
    };
    for (size_t i = 0; real && i < sizeof ours / sizeof *ours; i++)
        if (!strcmp(name, ours[i].name))
            return ours[i].function;
    return real;
}

/* In rusticl these are SVM's own calls under older names. */
static void *alias(const char *name) {
    const struct {
        const char *name;
        void *function;
    } ours[] = {
        {"clSVMAllocARM", layer.clSVMAlloc},
        {"clSVMFreeARM", layer.clSVMFree},
        {"clEnqueueSVMFreeARM", layer.clEnqueueSVMFree},
        {"clEnqueueSVMMemcpyARM", layer.clEnqueueSVMMemcpy},
        {"clEnqueueSVMMemFillARM", layer.clEnqueueSVMMemFill},
        {"clEnqueueSVMMapARM", layer.clEnqueueSVMMap},
    };
    for (size_t i = 0; i < sizeof ours / sizeof *ours; i++)
        if (!strcmp(name, ours[i].name))
            return ours[i].function;
    return NULL;
}

static void *CL_API_CALL find_for_platform(cl_platform_id platform, const char *name) {
    void *real = driver.clGetExtensionFunctionAddressForPlatform(platform, name);
    if (!real)
        return name ? offer_function(platform, name) : NULL;
    return alias(name) && platform_is_rusticl(platform) ? alias(name) : intercept(name, real);
}

static void *CL_API_CALL find(const char *name) {
    return intercept(name, driver.clGetExtensionFunctionAddress(name));
}

static void on_exit_begun(void) { unloading = true; }

static void install(void) {
    if (!helper_load_settings(environ)) {
        fputs("globargs: warning: the layer is off; start the program with `globargs run`\n",
              stderr);
        return;
    }
    recycling_install(&layer);
    offer_install(&layer);
    program_install(&layer);
    build_install(&layer);
    binary_install(&layer);
    query_install(&layer);
    kernel_install(&layer);
    launch_install(&layer);
    copy_install(&layer);
    buffers_install(&layer);
    event_install(&layer);
    gate_install(&layer);
    layer.clGetExtensionFunctionAddressForPlatform = find_for_platform;
    layer.clGetExtensionFunctionAddress = find;
    /* A launch may end while the process exits, when the driver can no longer be called. */
    atexit(on_exit_begun);
}

void globargs_take_settings(char *const *settings) { helper_load_settings(settings); }

cl_int CL_API_CALL clGetLayerInfo(cl_uint name, size_t room, void *out, size_t *size_out) {
    return describe_layer(name, room, out, size_out);
}

cl_int CL_API_CALL clInitLayer(cl_uint count, const cl_icd_dispatch *target,
                               cl_uint *count_out, const cl_icd_dispatch **table_out) {
    const size_t needed = offsetof(cl_icd_dispatch, clCreateBufferWithProperties) / sizeof(void *);
    if (!target || !count_out || !table_out || count <= needed)
        return CL_INVALID_VALUE;
    if (count > ENTRY_COUNT)
        count = ENTRY_COUNT;
    /* A process can hold two loaders, as pyopencl brings its own. Either reaches every driver. */
    if (!loaders++) {
        memcpy(&driver, target, count * sizeof(void *));
        unloading = false;
        install();
    }
    *count_out = count;
    *table_out = &layer; /* The loader fills in the entries that are null. */
    return CL_SUCCESS;
}

/* Khronos's loader ignores a layer that lacks either of these two. */
cl_int CL_API_CALL clInitLayerWithProperties(cl_uint count, const cl_icd_dispatch *target,
                                             cl_uint *count_out,
                                             const cl_icd_dispatch **table_out,
                                             const cl_ulong *properties) {
    (void)properties;
    return clInitLayer(count, target, count_out, table_out);
}

cl_int CL_API_CALL clDeinitLayer(void) {
    if (!--loaders)
        unloading = true;
    return CL_SUCCESS;
}
