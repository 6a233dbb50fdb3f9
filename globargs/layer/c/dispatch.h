/* How calls reach the layer: the loader's entry points, and extension functions. */
#pragma once

#include "driver.h"

#define EXPORT __attribute__((visibility("default")))

/* From CL/cl_layer.h, which older header packages lack. */
enum { LAYER_API_VERSION = 0x4240, LAYER_NAME = 0x4241, LAYER_API_VERSION_100 = 100 };

static inline cl_int describe_layer(cl_uint name, size_t room, void *out, size_t *size_out) {
    static const cl_uint version = LAYER_API_VERSION_100;
    if (name == LAYER_API_VERSION)
        return answer(&version, sizeof version, room, out, size_out);
    if (name == LAYER_NAME)
        return answer("globargs", sizeof "globargs", room, out, size_out);
    return CL_INVALID_VALUE;
}

/* For the starter. The list stands in for the environment, and ends with NULL. */
EXPORT void globargs_take_settings(char *const *settings);
EXPORT cl_int CL_API_CALL clGetLayerInfo(cl_uint name, size_t room, void *out, size_t *size_out);
EXPORT cl_int CL_API_CALL clInitLayer(cl_uint count, const cl_icd_dispatch *target,
                                      cl_uint *count_out, const cl_icd_dispatch **table_out);
EXPORT cl_int CL_API_CALL clInitLayerWithProperties(cl_uint count, const cl_icd_dispatch *target,
                                                    cl_uint *count_out,
                                                    const cl_icd_dispatch **table_out,
                                                    const cl_ulong *properties);
EXPORT cl_int CL_API_CALL clDeinitLayer(void);
