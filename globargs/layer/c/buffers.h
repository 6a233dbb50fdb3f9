/* Calls on buffers and images that can block, or that can be given USM as plain host memory. */
#pragma once

#include "driver.h"

void buffers_install(cl_icd_dispatch *table);
