/* Which devices the layer serves, and what they offer it. */
#pragma once

#include "entry.h"

bool device_is_served(cl_device_id device);
bool device_is_rusticl(cl_device_id device);
bool platform_is_rusticl(cl_platform_id platform);
/* Whether the layer gives it USM, which the driver does not. */
bool device_gets_usm(cl_device_id device);
/* If not, it has a copy of its own of each allocation, as a discrete card does. */
bool device_shares_host_memory(cl_device_id device);
/* Whether the driver itself lists it. */
bool device_lists(cl_device_id device, const char *extension);
/* The caller frees it. It is empty if the driver does not know the query. */
Buffer device_query(cl_device_id device, cl_device_info name);
/* The largest global that we report. */
size_t device_variable_size(cl_device_id device);
cl_ulong device_number(cl_device_id device, cl_device_info name);
bool device_has_memory(cl_device_id device, Memory memory);
cl_uint device_pointer_size(cl_device_id device);
void devices_describe(Buffer *request, cl_uint count, const cl_device_id *devices);
/* The caller frees the list. NULL if the context is invalid. */
cl_device_id *context_devices(cl_context context, cl_uint *count);
bool context_is_served(cl_context context);
bool context_shares_host_memory(cl_context context);
/* Whether a device is radeonsi; see recycling.h. */
bool context_recycles_svm(cl_context context);
/* The largest that all its devices can have. */
size_t context_largest_allocation(cl_context context);
void *context_extension(cl_context context, const char *name);
static inline set_device_pointer_fn context_device_pointer_setter(cl_context context) {
    return (set_device_pointer_fn)context_extension(context, "clSetKernelArgDevicePointerEXT");
}
/* NULL if the queue is invalid. */
cl_device_id queue_device(cl_command_queue queue);
