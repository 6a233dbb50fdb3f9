/* Which devices the layer serves, what they offer it, and what it reports for them. */
#pragma once

#include "entry.h"

bool device_is_served(cl_device_id device);
bool device_is_rusticl(cl_device_id device);
cl_ulong device_number(cl_device_id device, cl_device_info name);
bool device_has_memory(cl_device_id device, Memory memory);
cl_uint device_pointer_size(cl_device_id device);
void devices_describe(Buffer *request, cl_uint count, const cl_device_id *devices);
/* The caller frees the list. NULL if the context is invalid. */
cl_device_id *context_devices(cl_context context, cl_uint *count);
bool context_is_served(cl_context context);
void *context_extension(cl_context context, const char *name);
static inline set_device_pointer_fn context_device_pointer_setter(cl_context context) {
    return (set_device_pointer_fn)context_extension(context, "clSetKernelArgDevicePointerEXT");
}
/* NULL if the queue is invalid. */
cl_device_id queue_device(cl_command_queue queue);
void device_install(cl_icd_dispatch *table);
