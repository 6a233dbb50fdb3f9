/* Kernels as the application sees them: its own program, and its own arguments only. */
#pragma once

#include "driver.h"

void kernel_install(cl_icd_dispatch *table);
