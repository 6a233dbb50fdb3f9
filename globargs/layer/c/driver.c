#include "driver.h"

cl_icd_dispatch driver;
atomic_bool unloading;

cl_int answer(const void *value, size_t size, size_t room, void *out, size_t *size_out) {
    if (out && room < size)
        return CL_INVALID_VALUE;
    if (out)
        memcpy(out, value, size);
    if (size_out)
        *size_out = size;
    return CL_SUCCESS;
}
