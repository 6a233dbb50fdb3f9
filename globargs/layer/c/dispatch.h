/* How calls reach the layer: the loader's entry points, and extension functions. */
#pragma once

#include "driver.h"

#define EXPORT __attribute__((visibility("default")))

/* From CL/cl_layer.h, which older header packages lack. */
enum { LAYER_API_VERSION = 0x4240, LAYER_NAME = 0x4241, LAYER_API_VERSION_100 = 100 };

EXPORT cl_int CL_API_CALL clGetLayerInfo(cl_uint name, size_t room, void *out, size_t *size_out);
EXPORT cl_int CL_API_CALL clInitLayer(cl_uint count, const cl_icd_dispatch *target,
                                      cl_uint *count_out, const cl_icd_dispatch **table_out);
EXPORT cl_int CL_API_CALL clInitLayerWithProperties(cl_uint count, const cl_icd_dispatch *target,
                                                    cl_uint *count_out,
                                                    const cl_icd_dispatch **table_out,
                                                    const cl_ulong *properties);
EXPORT cl_int CL_API_CALL clDeinitLayer(void);
