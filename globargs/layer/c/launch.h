/* Launching a kernel, and keeping its storage alive until the launch has ended. */
#pragma once

#include "driver.h"

void launch_install(cl_icd_dispatch *table);
