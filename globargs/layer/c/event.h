/* The ways in which an application learns that a command has ended, other than a blocking call. */
#pragma once

#include "driver.h"

/* Whether this thread is in one of the application's callbacks, where a wait might never end. */
bool event_in_callback(void);
/* If `status` is success, makes the new event report this type of command. Returns the status. */
cl_int event_label(cl_int status, const cl_event *event, cl_command_type type);
void event_install(cl_icd_dispatch *table);
