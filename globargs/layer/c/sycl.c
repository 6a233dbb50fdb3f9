#include "sycl.h"
#include "binding.h"
#include "device.h"

#include <link.h>

static int is_runtime(struct dl_phdr_info *library, size_t size, void *data) {
    (void)size;
    (void)data;
    return strstr(library->dlpi_name, "/libsycl.so") != NULL;
}

static bool has_runtime(void) { return dl_iterate_phdr(is_runtime, NULL); }

/* The two whose results we have checked. zink's name holds that of its Vulkan device. */
bool sycl_device_gets_wide_atomics(cl_device_id device) {
    Buffer name = device_query(device, CL_DEVICE_NAME);
    const char *text = name.size ? (char *)name.data : "";
    bool is_known = strstr(text, "llvmpipe") == text || strstr(text, "radeonsi");
    free(name.data);
    return is_known && device_is_rusticl(device) && device_is_served(device);
}

bool sycl_device_gets_features(cl_device_id device) {
    return has_runtime() && sycl_device_gets_wide_atomics(device);
}

bool sycl_device_info(cl_device_id device, cl_device_info name, size_t room, void *out,
                      size_t *size_out, cl_int *status) {
    static const cl_device_fp_config doubles =
        CL_FP_FMA | CL_FP_ROUND_TO_NEAREST | CL_FP_INF_NAN | CL_FP_DENORM;
    static const cl_uint width = 1;
    /* Programs take the last for the size of a kernel that requires none, so 64 is left out. */
    static const size_t subgroup_sizes[] = {8, 16, 32};
    Span value;
    switch (name) {
    case CL_DEVICE_DOUBLE_FP_CONFIG:
        value = (Span){(const void *)&doubles, sizeof doubles};
        break;
    case CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE:
    case CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE:
        value = (Span){(const void *)&width, sizeof width};
        break;
    case CL_DEVICE_SUB_GROUP_SIZES_INTEL:
        value = (Span){(const void *)subgroup_sizes, sizeof subgroup_sizes};
        break;
    default:
        return false;
    }
    if (!sycl_device_gets_features(device))
        return false;
    *status = answer(value.data, value.size, room, out, size_out);
    return true;
}

static size_t subgroups_in(size_t items, size_t size) { return (items + size - 1) / size; }

/* For a kernel that requires none, or 0 for the driver's. On radeonsi a SYCL kernel that can tell
 * gets 32 from the pass sycl_subgroups. */
static size_t usual_subgroup_size(const Kernel *kernel, cl_device_id device) {
    device = device ? device : kernel->program->devices[0];
    bool is_wide = device_number(device, CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE) >= 32;
    return is_wide && sycl_device_gets_features(device) ? 32 : 0;
}

/* The driver knows only its own subgroups, and not those that a repair makes of them. */
static cl_int CL_API_CALL subgroup_info(cl_kernel handle, cl_device_id device,
                                        cl_kernel_sub_group_info name, size_t input_size,
                                        const void *input, size_t room, void *out,
                                        size_t *size_out) {
    cl_int status = driver.clGetKernelSubGroupInfo(handle, device, name, input_size, input, room,
                                                   out, size_out);
    const Kernel *kernel = kernel_find(handle);
    size_t size = kernel && kernel->signature ? kernel->signature->subgroup_size : 0;
    if (status == CL_SUCCESS && kernel && !size && name != CL_KERNEL_COMPILE_SUB_GROUP_SIZE_INTEL)
        size = usual_subgroup_size(kernel, device);
    if (status != CL_SUCCESS || !size || !out || !room)
        return status;
    const size_t *given = input;
    size_t *result = out, items = 1;
    switch (name) {
    case CL_KERNEL_COMPILE_SUB_GROUP_SIZE_INTEL:
    case CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE:
        *result = size;
        break;
    case CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE:
        for (size_t i = 0; i < input_size / sizeof *given; i++)
            items *= given[i];
        *result = subgroups_in(items, size);
        break;
    case CL_KERNEL_MAX_NUM_SUB_GROUPS:
    case CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT:
        status = driver.clGetKernelWorkGroupInfo(handle, device, CL_KERNEL_WORK_GROUP_SIZE,
                                                 sizeof items, &items, NULL);
        if (name == CL_KERNEL_MAX_NUM_SUB_GROUPS)
            *result = subgroups_in(items, size);
        else
            for (size_t i = 0; i < 3 && i < room / sizeof *result; i++)
                result[i] = *given > items / size ? 0 : i ? 1 : *given * size;
    }
    return status;
}

/* conda's DPC++ brings a loader that knows only Intel's CPU driver, and uses that without a word. */
static cl_int CL_API_CALL list_platforms(cl_uint room, cl_platform_id *platforms, cl_uint *count) {
    static atomic_bool has_looked;
    cl_int status = driver.clGetPlatformIDs(room, platforms, count);
    if (has_looked || !has_runtime() || atomic_exchange(&has_looked, true))
        return status;
    cl_platform_id all[64];
    cl_uint known = 0;
    driver.clGetPlatformIDs(sizeof all / sizeof *all, all, &known);
    for (cl_uint i = 0; i < known && i < sizeof all / sizeof *all; i++)
        if (platform_is_rusticl(all[i]))
            return status;
    fputs("globargs: warning: this SYCL program's OpenCL loader does not find rusticl; set "
          "OCL_ICD_VENDORS=/etc/OpenCL/vendors, or run `globargs doctor`\n",
          stderr);
    return status;
}

void sycl_install(cl_icd_dispatch *table) {
    table->clGetKernelSubGroupInfo = subgroup_info;
    table->clGetPlatformIDs = list_platforms;
}
