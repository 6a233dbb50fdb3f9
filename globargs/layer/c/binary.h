/* Saving and loading program binaries.
 *
 * The binary of a repaired program is its entry. An object or library that needs no repair is its
 * entry and then the driver's binary, so that either of us can link it. The rest are the driver's.
 */
#pragma once

#include "program.h"

cl_int binary_query(Program *program, cl_program_info name, size_t room, void *out,
                    size_t *size_out);
void binary_install(cl_icd_dispatch *table);
