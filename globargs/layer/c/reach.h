/* Which allocations of USM a launch may use. */
#pragma once

#include "binding.h"
#include "submit.h"

/* Gives them to the job, and lists with the driver those that are not arguments. The caller holds
 * the kernel's lock. */
void reach(Submission *job, Kernel *kernel);
