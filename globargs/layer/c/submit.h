/* Enqueuing a command that may use USM:
 *
 *     Submission job = submission(queue, wait_count, wait_list);
 *     submit_touch(&job, pointer, size, OVERWRITES);
 *     if (submit_begin(&job))
 *         job.status = driver.clEnqueue...(queue, ..., wait_count, wait_list, &job.event);
 *     return submit_end(&job, blocking, event_out);
 */
#pragma once

#include "gate.h"

typedef struct {
    cl_command_queue queue;
    cl_uint wait_count;
    const cl_event *wait_list;
    cl_context context; /* This and the device are NULL if there is no USM. */
    cl_device_id device;
    Buffer touches;
    Command *command;
    cl_int status;
    cl_event event;
} Submission;

Submission submission(cl_command_queue queue, cl_uint wait_count, const cl_event *wait_list);
/* Takes over the reference. */
void submit_touch_region(Submission *job, Region *region, Range range, Use use);
/* Whether `pointer` is USM. It is an error if the bytes go past the end of its allocation. */
bool submit_touch(Submission *job, const void *pointer, size_t size, Use use);
/* Whether to enqueue the command. */
bool submit_begin(Submission *job);
cl_int submit_end(Submission *job, cl_bool blocking, cl_event *event_out);
