/* What a device reports to DPC++'s runtime, which refuses a kernel that needs more than that.
 *
 * Doubles and subgroup sizes are reported only in a process that has that runtime. OpenCL C that
 * is told of doubles computes `x * 0.1` in them, which would change its results. */
#pragma once

#include "driver.h"

bool sycl_device_gets_wide_atomics(cl_device_id device);
bool sycl_device_gets_features(cl_device_id device);
/* Whether it has answered the query, and put the result in `status`. */
bool sycl_device_info(cl_device_id device, cl_device_info name, size_t room, void *out,
                      size_t *size_out, cl_int *status);
void sycl_install(cl_icd_dispatch *table);
