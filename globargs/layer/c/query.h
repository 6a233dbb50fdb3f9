/* What a program says about itself and its build. */
#pragma once

#include "driver.h"

cl_int CL_API_CALL query_build(cl_program handle, cl_device_id device, cl_program_build_info name,
                               size_t room, void *out, size_t *size_out);
void query_install(cl_icd_dispatch *table);
