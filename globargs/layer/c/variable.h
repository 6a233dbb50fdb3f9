/* cl_intel_global_variable_access: the host reads and writes a program's globals by name. */
#pragma once

#include "driver.h"

void *variable_function(const char *name);
