/* Giving a kernel that prints a clean buffer on radeonsi.
 *
 * rusticl allocates one for each launch, and sets only the first byte of its 4-byte counter.
 * radeonsi recycles such memory, so output is lost or repeated, or the driver crashes. It hands
 * the memory out in pairs, and gives a half that was just freed to the next who asks, while the
 * other half is in use. So just before the launch we take both, clear one, and free that.
 *
 * Another queue that prints or copies at that very moment can still get in between.
 */
#pragma once

#include "driver.h"

typedef struct Printing Printing;

/* Call these two around enqueuing the launch. Without memory there is no help, and it is NULL. */
Printing *printing_begin(cl_context context, cl_command_queue queue, cl_uint wait_count,
                         const cl_event *wait_list);
/* `launch` is NULL if the driver refused it. */
void printing_end(Printing *printing, cl_event launch);
