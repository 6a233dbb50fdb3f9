/* cl_intel_unified_shared_memory (USM), on top of SVM. See docs/managed-memory.md. */
#pragma once

#include "driver.h"

/* NULL if the extension has no such function. */
void *usm_function(const char *name);
/* False if `name` is not one of the extension's queries. */
bool usm_capabilities(cl_device_id device, cl_device_info name, cl_bitfield *capabilities);
