/* Making a program's entry run: the driver's build of it, its storage and its constructors. */
#pragma once

#include "program.h"

/* A failure is explained in the program's log. */
cl_int executable_make(Program *program, cl_uint count, const cl_device_id *devices,
                       const char *options);
