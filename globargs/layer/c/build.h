/* Building, compiling and linking: ask the helper, then act on its verdict. */
#pragma once

#include "driver.h"

void build_install(cl_icd_dispatch *table);
