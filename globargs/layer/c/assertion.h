/* A failed `assert` in a SYCL kernel. DPC++ records it in a global, which its runtime does not read
 * by default. So the layer does, when the application learns that a launch has ended, and then
 * prints it and aborts as Intel's driver does. */
#pragma once

#include "storage.h"

void assertion_watch(const Entry *entry, Storage *storage, cl_command_queue queue, cl_event launch);
void assertion_check(void);
