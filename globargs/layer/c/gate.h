/* Bringing what the host wrote to a card, just before the commands that need it.
 *
 * A gate is a marker and then a barrier. When the queue reaches the marker, the host's changes are
 * sent, and the barrier is lifted. Commands that are enqueued before that moment share the gate, so
 * a row of launches searches its memory once.
 */
#pragma once

#include "pending.h"

/* Makes the command pending, behind a gate if it needs one, unless this fails. */
cl_int gate_admit(Command *command, cl_context context, cl_uint wait_count,
                  const cl_event *wait_list);
/* For a command that was admitted, and has ended or was refused by the driver. */
void gate_dismiss(Command *command);
void gate_install(cl_icd_dispatch *table);
