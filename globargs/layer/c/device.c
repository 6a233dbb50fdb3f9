#include "device.h"

#include <dlfcn.h>

/* Larger variables work too, up to the device's largest allocation. Programs that ask take this
 * figure as one they can afford, several times over. */
static const cl_ulong REPORTED_VARIABLE_SIZE = 256 << 20;

Buffer device_query(cl_device_id device, cl_device_info name) {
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
    Buffer text = device_query(device, name);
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

bool device_lists(cl_device_id device, const char *extension) {
    Buffer text = device_query(device, CL_DEVICE_EXTENSIONS);
    bool found = false;
    for (char *rest = text.size ? (char *)text.data : NULL; rest && !found;)
        found = !strcmp(strsep(&rest, " "), extension);
    free(text.data);
    return found;
}

static cl_platform_id platform_of(cl_device_id device) {
    cl_platform_id platform = NULL;
    driver.clGetDeviceInfo(device, CL_DEVICE_PLATFORM, sizeof platform, &platform, NULL);
    return platform;
}

static void platform_name(cl_platform_id platform, char *name, size_t room) {
    if (!platform || driver.clGetPlatformInfo(platform, CL_PLATFORM_NAME, room, name, NULL))
        *name = 0;
}

bool platform_is_rusticl(cl_platform_id platform) {
    char name[sizeof "rusticl"];
    platform_name(platform, name, sizeof name);
    return !strcmp(name, "rusticl");
}

bool device_is_rusticl(cl_device_id device) { return platform_is_rusticl(platform_of(device)); }

bool device_gets_usm(cl_device_id device) {
    return device_is_rusticl(device) && device_has_memory(device, SVM) &&
           device_is_served(device) &&
           !device_number(device, CL_DEVICE_DEVICE_MEM_CAPABILITIES_INTEL);
}

bool device_shares_host_memory(cl_device_id device) {
    return device_number(device, CL_DEVICE_SVM_CAPABILITIES) & CL_DEVICE_SVM_FINE_GRAIN_SYSTEM;
}

bool device_has_memory(cl_device_id device, Memory memory) {
    if (memory == SVM)
        return device_number(device, CL_DEVICE_SVM_CAPABILITIES) &
               CL_DEVICE_SVM_COARSE_GRAIN_BUFFER;
    return memory == PLAIN_BUFFERS || device_lists(device, "cl_ext_buffer_device_address");
}

cl_uint device_pointer_size(cl_device_id device) {
    return device_number(device, CL_DEVICE_ADDRESS_BITS) / 8;
}

size_t device_variable_size(cl_device_id device) {
    cl_ulong half = device_number(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE) / 2;
    return half < REPORTED_VARIABLE_SIZE ? half : REPORTED_VARIABLE_SIZE;
}

static void put_query(Buffer *request, cl_device_id device, cl_device_info name) {
    Buffer text = device_query(device, name);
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
        put_number(request, device_variable_size(*device));
        put_number(request, device_number(*device, CL_DEVICE_LOCAL_MEM_SIZE));
        put_number(request, device_number(*device, CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE));
        char platform[256];
        platform_name(platform_of(*device), platform, sizeof platform);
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

static bool any_device(cl_context context, bool (*test)(cl_device_id), bool wanted) {
    cl_uint count;
    cl_device_id *devices = context_devices(context, &count);
    bool found = false;
    for (cl_uint i = 0; i < count && !found; i++)
        found = test(devices[i]) == wanted;
    free(devices);
    return found;
}

bool context_is_served(cl_context context) { return any_device(context, device_is_served, true); }

bool context_shares_host_memory(cl_context context) {
    return !any_device(context, device_shares_host_memory, false);
}

static bool is_radeonsi(cl_device_id device) {
    return device_is_rusticl(device) && mentions(device, CL_DEVICE_NAME, "radeonsi");
}

bool context_recycles_svm(cl_context context) { return any_device(context, is_radeonsi, true); }

size_t context_largest_allocation(cl_context context) {
    cl_uint count;
    cl_device_id *devices = context_devices(context, &count);
    size_t largest = SIZE_MAX;
    for (cl_uint i = 0; i < count; i++) {
        size_t own = device_number(devices[i], CL_DEVICE_MAX_MEM_ALLOC_SIZE);
        largest = own < largest ? own : largest;
    }
    free(devices);
    return largest;
}

void *context_extension(cl_context context, const char *name) {
    cl_uint count;
    cl_device_id *devices = context_devices(context, &count);
    cl_platform_id platform = count ? platform_of(*devices) : NULL;
    free(devices);
    return platform ? driver.clGetExtensionFunctionAddressForPlatform(platform, name) : NULL;
}

cl_device_id queue_device(cl_command_queue queue) {
    cl_device_id device = NULL;
    driver.clGetCommandQueueInfo(queue, CL_QUEUE_DEVICE, sizeof device, &device, NULL);
    return device;
}
