/* What a kernel can do to memory, so that only what it can reach is listed and moved. */
#pragma once

#include "binding.h"

enum { MAY_READ = 1, MAY_WRITE = 2 };

/* What it does through pointers that it loads, and then through each argument. NULL if that cannot
 * be found out. The caller holds the kernel's lock. */
const unsigned char *footprint_of(Kernel *kernel, cl_device_id device);
