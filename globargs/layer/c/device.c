#include "device.h"

#include <dlfcn.h>

/* Larger variables work too, up to the device's largest allocation. Programs that ask take this
 * figure as one they can afford, several times over. */
static const cl_ulong REPORTED_VARIABLE_SIZE = 256 << 20;

/* The caller frees it. It is empty if the driver does not know the query. */
static Buffer query(cl_device_id device, cl_device_info name) {
    Buffer value = {0};
    size_t size = 0;
    if (driver.clGetDeviceInfo(device, name, 0, NULL, &size) != CL_SUCCESS)
        size = 0;
    void *room = extend(&value, size);
    if (room && size && driver.clGetDeviceInfo(device, name, size, room, NULL) != CL_SUCCESS)
        value.size = value.data[0] = 0;
    return value;
}

cl_ulong device_number(cl_device_id device, cl_device_info name) {
    union {
        cl_ulong wide;
        cl_uint narrow;
    } value = {0};
    size_t size = 0;
    driver.clGetDeviceInfo(device, name, sizeof value, &value, &size);
    return size == sizeof value.narrow ? value.narrow : value.wide;
}

static bool mentions(cl_device_id device, cl_device_info name, const char *word) {
    Buffer text = query(device, name);
    bool found = text.size && strstr((char *)text.data, word);
    free(text.data);
    return found;
}

bool device_is_served(cl_device_id device) {
    size_t limit;
    return driver.clGetDeviceInfo(device, CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE, sizeof limit, &limit,
                                  NULL) == CL_SUCCESS &&
           !limit && mentions(device, CL_DEVICE_IL_VERSION, "SPIR-V");
}

static void platform_name(cl_device_id device, char *name, size_t room) {
    cl_platform_id platform = NULL;
    driver.clGetDeviceInfo(device, CL_DEVICE_PLATFORM, sizeof platform, &platform, NULL);
    if (!platform || driver.clGetPlatformInfo(platform, CL_PLATFORM_NAME, room, name, NULL))
        *name = 0;
}

bool device_is_rusticl(cl_device_id device) {
    char name[sizeof "rusticl"];
    platform_name(device, name, sizeof name);
    return !strcmp(name, "rusticl");
}

bool device_has_memory(cl_device_id device, Memory memory) {
    if (memory == SVM)
        return device_number(device, CL_DEVICE_SVM_CAPABILITIES) & CL_DEVICE_SVM_COARSE_GRAIN_BUFFER;
    return memory == PLAIN_BUFFERS ||
           mentions(device, CL_DEVICE_EXTENSIONS, "cl_ext_buffer_device_address");
}

cl_uint device_pointer_size(cl_device_id device) {
    return device_number(device, CL_DEVICE_ADDRESS_BITS) / 8;
}

static size_t variable_size(cl_device_id device) {
    cl_ulong half = device_number(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE) / 2;
    return half < REPORTED_VARIABLE_SIZE ? half : REPORTED_VARIABLE_SIZE;
}

static void put_query(Buffer *request, cl_device_id device, cl_device_info name) {
    Buffer text = query(device, name);
    request->failed |= text.failed;
    put_text(request, text.size ? (char *)text.data : "");
    free(text.data);
}

/* Every object starts with its driver's table of functions. */
static const char *driver_file(cl_device_id device) {
    Dl_info found;
    return dladdr((void *)(*(const cl_icd_dispatch **)device)->clGetDeviceInfo, &found)
               ? found.dli_fname
               : "";
}

void devices_describe(Buffer *request, cl_uint count, const cl_device_id *devices) {
    put_number(request, count);
    for (const cl_device_id *device = devices; device < devices + count; device++) {
        put_number(request, device_has_memory(*device, SVM));
        put_number(request, device_has_memory(*device, ADDRESSED_BUFFERS));
        put_number(request, device_pointer_size(*device));
        put_number(request, device_number(*device, CL_DEVICE_MAX_PARAMETER_SIZE));
        put_number(request, device_number(*device, CL_DEVICE_MAX_MEM_ALLOC_SIZE));
        put_number(request, device_number(*device, CL_DEVICE_MEM_BASE_ADDR_ALIGN) / 8);
        put_number(request, variable_size(*device));
        put_number(request, device_number(*device, CL_DEVICE_LOCAL_MEM_SIZE));
        put_number(request, device_number(*device, CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE));
        char platform[256];
        platform_name(*device, platform, sizeof platform);
        put_text(request, platform);
        put_query(request, *device, CL_DEVICE_NAME);
        put_query(request, *device, CL_DRIVER_VERSION);
        put_query(request, *device, CL_DEVICE_EXTENSIONS);
        put_text(request, driver_file(*device));
    }
}

cl_device_id *context_devices(cl_context context, cl_uint *count) {
    size_t size = 0;
    cl_device_id *devices = NULL;
    if (driver.clGetContextInfo(context, CL_CONTEXT_DEVICES, 0, NULL, &size) == CL_SUCCESS && size)
        devices = malloc(size);
    if (devices && driver.clGetContextInfo(context, CL_CONTEXT_DEVICES, size, devices, NULL)) {
        free(devices);
        devices = NULL;
    }
    *count = devices ? size / sizeof *devices : 0;
    return devices;
}

bool context_is_served(cl_context context) {
    cl_uint count;
    cl_device_id *devices = context_devices(context, &count);
    bool served = false;
    for (cl_uint i = 0; i < count && !served; i++)
        served = device_is_served(devices[i]);
    free(devices);
    return served;
}

void *context_extension(cl_context context, const char *name) {
    cl_uint count;
    cl_device_id *devices = context_devices(context, &count);
    cl_platform_id platform = NULL;
    if (count)
        driver.clGetDeviceInfo(*devices, CL_DEVICE_PLATFORM, sizeof platform, &platform, NULL);
    free(devices);
    return platform ? driver.clGetExtensionFunctionAddressForPlatform(platform, name) : NULL;
}

cl_device_id queue_device(cl_command_queue queue) {
    cl_device_id device = NULL;
    driver.clGetCommandQueueInfo(queue, CL_QUEUE_DEVICE, sizeof device, &device, NULL);
    return device;
}

/* With plain buffers some programs must be refused, so the layer promises nothing there. */
static bool is_fully_served(cl_device_id device) {
    return device_is_served(device) &&
           (device_has_memory(device, SVM) || device_has_memory(device, ADDRESSED_BUFFERS));
}

static cl_int CL_API_CALL get_device_info(cl_device_id device, cl_device_info name, size_t room,
                                          void *out, size_t *size_out) {
    bool asks_size = name == CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE ||
                     name == CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE;
    if (asks_size && is_fully_served(device)) {
        size_t size = variable_size(device);
        return answer(&size, sizeof size, room, out, size_out);
    }
    if (name == CL_DEVICE_OPENCL_C_FEATURES && is_fully_served(device) &&
        device_is_rusticl(device)) {
        static const cl_name_version feature = {CL_MAKE_VERSION(3, 0, 0),
                                                "__opencl_c_program_scope_global_variables"};
        Buffer features = query(device, name);
        append(&features, &feature, sizeof feature);
        cl_int status = features.failed ? CL_OUT_OF_HOST_MEMORY
                                        : answer(features.data, features.size, room, out, size_out);
        free(features.data);
        return status;
    }
    return driver.clGetDeviceInfo(device, name, room, out, size_out);
}

void device_install(cl_icd_dispatch *table) { table->clGetDeviceInfo = get_device_info; }
