#include "offer.h"
#include "device.h"
#include "sycl.h"
#include "usm.h"
#include "variable.h"

typedef struct {
    cl_name_version id;
    bool (*holds)(cl_device_id device);
    void *(*function)(const char *name); /* NULL if it has none. */
} Extension;

static const Extension EXTENSIONS[] = {
    {{CL_MAKE_VERSION(1, 2, 0), "cl_intel_unified_shared_memory"}, device_gets_usm, usm_function},
    {{CL_MAKE_VERSION(1, 0, 0), "cl_intel_global_variable_access"}, device_is_served, variable_function},
    {{CL_MAKE_VERSION(1, 0, 0), "cl_khr_int64_base_atomics"}, sycl_device_gets_wide_atomics, NULL},
    {{CL_MAKE_VERSION(1, 0, 0), "cl_khr_int64_extended_atomics"}, sycl_device_gets_wide_atomics, NULL},
    {{CL_MAKE_VERSION(1, 0, 0), "cl_khr_fp64"}, sycl_device_gets_features, NULL},
    {{CL_MAKE_VERSION(1, 0, 0), "cl_intel_required_subgroup_size"}, sycl_device_gets_features, NULL},
};
static const Extension *const END = EXTENSIONS + sizeof EXTENSIONS / sizeof *EXTENSIONS;

/* Consumes `value`. */
static cl_int answer_with(Buffer value, size_t room, void *out, size_t *size_out) {
    cl_int status =
        value.failed ? CL_OUT_OF_HOST_MEMORY : answer(value.data, value.size, room, out, size_out);
    free(value.data);
    return status;
}

static void add_name(Buffer *text, const char *name) {
    if (text->size)
        text->data[text->size - 1] = ' '; /* It was the NUL. */
    append(text, name, strlen(name) + 1);
}

static void add_extension(Buffer *list, const Extension *extension, bool with_version) {
    if (with_version)
        append(list, &extension->id, sizeof extension->id);
    else
        add_name(list, extension->id.name);
}

static Buffer device_extensions(cl_device_id device, cl_device_info name) {
    Buffer list = device_query(device, name);
    for (const Extension *each = EXTENSIONS; each < END; each++)
        if (each->holds(device) && !device_lists(device, each->id.name))
            add_extension(&list, each, name == CL_DEVICE_EXTENSIONS_WITH_VERSION);
    return list;
}

/* With plain buffers some programs must be refused, so the layer promises nothing there. */
static bool has_globals(cl_device_id device) {
    return device_is_served(device) &&
           (device_has_memory(device, SVM) || device_has_memory(device, ADDRESSED_BUFFERS));
}

static cl_int CL_API_CALL get_device_info(cl_device_id device, cl_device_info name, size_t room,
                                          void *out, size_t *size_out) {
    bool asks_size = name == CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE ||
                     name == CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE;
    if (asks_size && has_globals(device)) {
        size_t size = device_variable_size(device);
        return answer(&size, sizeof size, room, out, size_out);
    }
    if (name == CL_DEVICE_OPENCL_C_FEATURES && has_globals(device) && device_is_rusticl(device)) {
        static const cl_name_version feature = {CL_MAKE_VERSION(3, 0, 0),
                                                "__opencl_c_program_scope_global_variables"};
        Buffer features = device_query(device, name);
        append(&features, &feature, sizeof feature);
        return answer_with(features, room, out, size_out);
    }
    if ((name == CL_DEVICE_EXTENSIONS || name == CL_DEVICE_EXTENSIONS_WITH_VERSION) &&
        device_is_rusticl(device))
        return answer_with(device_extensions(device, name), room, out, size_out);
    cl_int status;
    if (sycl_device_info(device, name, room, out, size_out, &status))
        return status;
    cl_bitfield capabilities;
    if (usm_capabilities(device, name, &capabilities))
        return answer(&capabilities, sizeof capabilities, room, out, size_out);
    return driver.clGetDeviceInfo(device, name, room, out, size_out);
}

typedef struct {
    bool some, all;
} Share;

/* Which of the platform's devices have the extension from us. */
static Share share(cl_platform_id platform, const Extension *extension) {
    cl_uint count = 0, found = 0;
    if (platform_is_rusticl(platform))
        driver.clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, NULL, &count);
    cl_device_id *devices = count ? calloc(count, sizeof *devices) : NULL;
    if (devices && !driver.clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, count, devices, NULL))
        for (cl_uint i = 0; i < count; i++)
            found += extension->holds(devices[i]) && !device_lists(devices[i], extension->id.name);
    free(devices);
    return (Share){found, found && found == count};
}

static cl_int CL_API_CALL get_platform_info(cl_platform_id platform, cl_platform_info name,
                                            size_t room, void *out, size_t *size_out) {
    size_t size;
    if ((name != CL_PLATFORM_EXTENSIONS && name != CL_PLATFORM_EXTENSIONS_WITH_VERSION) ||
        !platform_is_rusticl(platform) || driver.clGetPlatformInfo(platform, name, 0, NULL, &size))
        return driver.clGetPlatformInfo(platform, name, room, out, size_out);
    Buffer list = {0};
    if (extend(&list, size))
        driver.clGetPlatformInfo(platform, name, size, list.data, NULL);
    for (const Extension *each = EXTENSIONS; each < END; each++)
        if (each->function && share(platform, each).all)
            add_extension(&list, each, name == CL_PLATFORM_EXTENSIONS_WITH_VERSION);
    return answer_with(list, room, out, size_out);
}

void *offer_function(cl_platform_id platform, const char *name) {
    for (const Extension *each = EXTENSIONS; each < END; each++)
        if (each->function && each->function(name) && share(platform, each).some)
            return each->function(name);
    return NULL;
}

void offer_install(cl_icd_dispatch *table) {
    table->clGetDeviceInfo = get_device_info;
    table->clGetPlatformInfo = get_platform_info;
    sycl_install(table);
}
