/* Copies, fills, maps and hints that take pointers. USM works in SVM's calls too, as chipStar
 * expects. */
#pragma once

#include "driver.h"

cl_int CL_API_CALL copy_bytes(cl_command_queue queue, cl_bool blocking, void *to, const void *from,
                              size_t size, cl_uint wait_count, const cl_event *wait_list,
                              cl_event *event_out);
cl_int CL_API_CALL copy_fill(cl_command_queue queue, void *to, const void *pattern,
                             size_t pattern_size, size_t size, cl_uint wait_count,
                             const cl_event *wait_list, cl_event *event_out);
/* Sends the host's changes ahead of their use, unless `flags` asks for something else. */
cl_int copy_prefetch(cl_command_queue queue, const void *pointer, size_t size,
                     cl_mem_migration_flags flags, cl_uint wait_count, const cl_event *wait_list,
                     cl_event *event_out);
void copy_install(cl_icd_dispatch *table);
