#include "usm.h"
#include "binding.h"
#include "copy.h"
#include "device.h"
#include "event.h"
#include "pending.h"

enum {
    /* Beyond what the specification asks for, since chipStar aligns host memory to a page. */
    LARGEST_ALIGNMENT = 1 << 16,
    /* Keeps a pointer just outside one allocation from being taken for a pointer into the next. */
    PADDING = 16,
    PLACEMENTS =
        CL_MEM_ALLOC_INITIAL_PLACEMENT_DEVICE_INTEL | CL_MEM_ALLOC_INITIAL_PLACEMENT_HOST_INTEL,
};

bool usm_capabilities(cl_device_id device, cl_device_info name, cl_bitfield *capabilities) {
    if (name < CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL ||
        name > CL_DEVICE_SHARED_SYSTEM_MEM_CAPABILITIES_INTEL || !device_gets_usm(device))
        return false;
    *capabilities =
        CL_UNIFIED_SHARED_MEMORY_ACCESS_INTEL | CL_UNIFIED_SHARED_MEMORY_ATOMIC_ACCESS_INTEL;
    if (name != CL_DEVICE_DEVICE_MEM_CAPABILITIES_INTEL && device_shares_host_memory(device))
        *capabilities |= CL_UNIFIED_SHARED_MEMORY_CONCURRENT_ACCESS_INTEL;
    if (name >= CL_DEVICE_CROSS_DEVICE_SHARED_MEM_CAPABILITIES_INTEL)
        *capabilities = 0;
    return true;
}

static bool is_context(cl_context context) {
    cl_uint count;
    return !driver.clGetContextInfo(context, CL_CONTEXT_NUM_DEVICES, sizeof count, &count, NULL);
}

static cl_int check_devices(Region *region) {
    cl_uint count;
    cl_device_id *devices = context_devices(region->context, &count);
    bool is_known = !region->device && region->type != CL_MEM_TYPE_DEVICE_INTEL, is_able = false;
    for (cl_uint i = 0; i < count; i++) {
        is_known |= devices[i] == region->device;
        is_able |= (!region->device || devices[i] == region->device) && device_gets_usm(devices[i]);
    }
    free(devices);
    region->has_several_devices = count > 1;
    if (!count)
        return CL_INVALID_CONTEXT;
    return !is_known ? CL_INVALID_DEVICE : is_able ? CL_SUCCESS : CL_INVALID_OPERATION;
}

static bool read_properties(Region *region, const cl_mem_properties_intel *properties) {
    if (!properties || !properties[0])
        return true;
    if (properties[0] != CL_MEM_ALLOC_FLAGS_INTEL || properties[2])
        return false;
    region->flags = properties[1];
    cl_mem_alloc_flags_intel allowed = CL_MEM_ALLOC_WRITE_COMBINED_INTEL;
    if (region->type == CL_MEM_TYPE_SHARED_INTEL && (region->flags & PLACEMENTS) != PLACEMENTS)
        allowed |= PLACEMENTS;
    return !(region->flags & ~allowed);
}

static void *new_region(cl_context context, cl_unified_shared_memory_type_intel type,
                        cl_device_id device, const cl_mem_properties_intel *properties, size_t size,
                        cl_uint alignment, cl_int *status_out) {
    Region region = {.context = context, .type = type, .device = device, .size = size};
    cl_int status = check_devices(&region);
    if (status != CL_SUCCESS)
        return created(NULL, status, status_out);
    if (alignment & (alignment - 1) || alignment > LARGEST_ALIGNMENT)
        return created(NULL, CL_INVALID_VALUE, status_out);
    if (!read_properties(&region, properties))
        return created(NULL, CL_INVALID_PROPERTY, status_out);
    size_t largest = context_largest_allocation(context);
    if (!size || size > largest)
        return created(NULL, CL_INVALID_BUFFER_SIZE, status_out);
    size_t padded = (size / PADDING + 1) * PADDING;
    region.padded_size = padded < largest ? padded : largest;
    region.base = driver.clSVMAlloc(context, CL_MEM_READ_WRITE, region.padded_size, alignment);
    if (!region.base)
        return created(NULL, CL_OUT_OF_RESOURCES, status_out);
    if (region_add(&region))
        return created(region.base, CL_SUCCESS, status_out);
    driver.clSVMFree(context, region.base);
    return created(NULL, CL_OUT_OF_HOST_MEMORY, status_out);
}

static void *CL_API_CALL allocate_host(cl_context context,
                                       const cl_mem_properties_intel *properties, size_t size,
                                       cl_uint alignment, cl_int *status) {
    return new_region(context, CL_MEM_TYPE_HOST_INTEL, NULL, properties, size, alignment, status);
}

static void *CL_API_CALL allocate_device(cl_context context, cl_device_id device,
                                         const cl_mem_properties_intel *properties, size_t size,
                                         cl_uint alignment, cl_int *status) {
    return new_region(context, CL_MEM_TYPE_DEVICE_INTEL, device, properties, size, alignment,
                      status);
}

static void *CL_API_CALL allocate_shared(cl_context context, cl_device_id device,
                                         const cl_mem_properties_intel *properties, size_t size,
                                         cl_uint alignment, cl_int *status) {
    return new_region(context, CL_MEM_TYPE_SHARED_INTEL, device, properties, size, alignment,
                      status);
}

/* Waiting or not, the memory lasts until the commands that use it have ended. */
static cl_int free_region(cl_context context, void *pointer, bool waits) {
    Region *region = region_remove(context, pointer);
    if (region)
        return pending_free(region, waits);
    return !is_context(context) ? CL_INVALID_CONTEXT : pointer ? CL_INVALID_VALUE : CL_SUCCESS;
}

static cl_int CL_API_CALL free_at_once(cl_context context, void *pointer) {
    return free_region(context, pointer, false);
}

static cl_int CL_API_CALL free_blocking(cl_context context, void *pointer) {
    return free_region(context, pointer, !event_in_callback());
}

static cl_int describe_region(const Region *region, cl_mem_info_intel name, size_t room, void *out,
                              size_t *size_out) {
    switch (name) {
    case CL_MEM_ALLOC_TYPE_INTEL:
        return answer(&region->type, sizeof region->type, room, out, size_out);
    case CL_MEM_ALLOC_BASE_PTR_INTEL:
        return answer(&region->base, sizeof region->base, room, out, size_out);
    case CL_MEM_ALLOC_SIZE_INTEL:
        return answer(&region->size, sizeof region->size, room, out, size_out);
    case CL_MEM_ALLOC_DEVICE_INTEL:
        return answer(&region->device, sizeof region->device, room, out, size_out);
    case CL_MEM_ALLOC_FLAGS_INTEL:
        return answer(&region->flags, sizeof region->flags, room, out, size_out);
    default:
        return CL_INVALID_VALUE;
    }
}

static cl_int CL_API_CALL query_region(cl_context context, const void *pointer,
                                       cl_mem_info_intel name, size_t room, void *out,
                                       size_t *size_out) {
    static const Region unknown = {.type = CL_MEM_TYPE_UNKNOWN_INTEL};
    if (!is_context(context))
        return CL_INVALID_CONTEXT;
    Region *region = region_find(context, pointer);
    bool is_inside = region && pointer != region->base + region->size;
    cl_int status = describe_region(is_inside ? region : &unknown, name, room, out, size_out);
    region_release(region);
    return status;
}

/* rusticl blames the index when the argument is not a pointer. */
static cl_int CL_API_CALL set_pointer(cl_kernel handle, cl_uint index, const void *pointer) {
    cl_int status = binding_set_pointer(handle, index, pointer);
    const Kernel *kernel = status == CL_INVALID_ARG_INDEX ? kernel_find(handle) : NULL;
    return kernel && index < kernel->own_arguments ? CL_INVALID_ARG_VALUE : status;
}

static cl_int CL_API_CALL copy(cl_command_queue queue, cl_bool blocking, void *to, const void *from,
                               size_t size, cl_uint wait_count, const cl_event *wait_list,
                               cl_event *event) {
    return event_label(copy_bytes(queue, blocking, to, from, size, wait_count, wait_list, event),
                       event, CL_COMMAND_MEMCPY_INTEL);
}

static cl_int CL_API_CALL fill(cl_command_queue queue, void *to, const void *pattern,
                               size_t pattern_size, size_t size, cl_uint wait_count,
                               const cl_event *wait_list, cl_event *event) {
    cl_int status = copy_fill(queue, to, pattern, pattern_size, size, wait_count, wait_list, event);
    return event_label(status, event, CL_COMMAND_MEMFILL_INTEL);
}

/* From before the extension had fills. Programs still ask for it. */
static cl_int CL_API_CALL set(cl_command_queue queue, void *to, cl_int value, size_t size,
                              cl_uint wait_count, const cl_event *wait_list, cl_event *event) {
    return fill(queue, to, &(cl_uchar){(cl_uchar)value}, 1, size, wait_count, wait_list, event);
}

static cl_int CL_API_CALL migrate(cl_command_queue queue, const void *pointer, size_t size,
                                  cl_mem_migration_flags flags, cl_uint wait_count,
                                  const cl_event *wait_list, cl_event *event) {
    return event_label(copy_prefetch(queue, pointer, size, flags, wait_count, wait_list, event),
                       event, CL_COMMAND_MIGRATEMEM_INTEL);
}

/* No advice is defined, so only its absence is valid. */
static cl_int CL_API_CALL advise(cl_command_queue queue, const void *pointer, size_t size,
                                 cl_mem_advice_intel advice, cl_uint wait_count,
                                 const cl_event *wait_list, cl_event *event) {
    (void)pointer;
    (void)size;
    return advice ? CL_INVALID_VALUE
                  : event_label(
                        driver.clEnqueueMarkerWithWaitList(queue, wait_count, wait_list, event),
                        event, CL_COMMAND_MEMADVISE_INTEL);
}

void *usm_function(const char *name) {
    static const struct {
        const char *name;
        void *function;
    } functions[] = {
        {"clHostMemAllocINTEL", allocate_host},
        {"clDeviceMemAllocINTEL", allocate_device},
        {"clSharedMemAllocINTEL", allocate_shared},
        {"clMemFreeINTEL", free_at_once},
        {"clMemBlockingFreeINTEL", free_blocking},
        {"clGetMemAllocInfoINTEL", query_region},
        {"clSetKernelArgMemPointerINTEL", set_pointer},
        {"clEnqueueMemcpyINTEL", copy},
        {"clEnqueueMemFillINTEL", fill},
        {"clEnqueueMemsetINTEL", set},
        {"clEnqueueMigrateMemINTEL", migrate},
        {"clEnqueueMemAdviseINTEL", advise},
    };
    for (size_t i = 0; i < sizeof functions / sizeof *functions; i++)
        if (!strcmp(name, functions[i].name))
            return functions[i].function;
    return NULL;
}
