#include "submit.h"
#include "device.h"

Submission submission(cl_command_queue queue, cl_uint wait_count, const cl_event *wait_list) {
    Submission job = {.queue = queue, .wait_count = wait_count, .wait_list = wait_list};
    if (region_count && (job.device = queue_device(queue)))
        driver.clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof job.context, &job.context,
                                     NULL);
    return job;
}

static cl_int check_plain_use(const Submission *job, const Region *region) {
    if (region->type != CL_MEM_TYPE_DEVICE_INTEL || device_shares_host_memory(job->device))
        return CL_SUCCESS;
    fputs("globargs: error: device memory was given where host memory is needed; copy it with "
          "clEnqueueMemcpyINTEL\n",
          stderr);
    return CL_INVALID_VALUE;
}

void submit_touch_region(Submission *job, Region *region, Range range, Use use) {
    if (job->status == CL_SUCCESS)
        job->status = use >= READS_ON_HOST ? check_plain_use(job, region)
                                           : region_settle(region, job->device);
    append(&job->touches, &(Touch){region, range, use}, sizeof(Touch));
    if (job->touches.failed) {
        region_release(region);
        job->status = CL_OUT_OF_HOST_MEMORY;
    }
}

bool submit_touch(Submission *job, const void *pointer, size_t size, Use use) {
    Region *region = region_find(job->context, pointer);
    if (!region)
        return false;
    size_t start = (const char *)pointer - region->base;
    if (size > region->size - start)
        job->status = CL_INVALID_VALUE;
    submit_touch_region(job, region, (Range){start, start + size}, use);
    return true;
}

bool submit_begin(Submission *job) {
    if (job->status != CL_SUCCESS || !job->touches.size)
        return job->status == CL_SUCCESS;
    Command *command = malloc(sizeof *command + job->touches.size);
    job->status = CL_OUT_OF_HOST_MEMORY;
    if (command) {
        *command = (Command){.queue = job->queue, .count = job->touches.size / sizeof(Touch)};
        memcpy(command->touches, job->touches.data, job->touches.size);
        job->status = gate_admit(command, job->context, job->wait_count, job->wait_list);
    }
    if (job->status == CL_SUCCESS)
        job->command = command;
    else
        free(command);
    return job->status == CL_SUCCESS;
}

static void CL_CALLBACK on_command_ended(cl_event event, cl_int state, void *command) {
    (void)event;
    (void)state;
    gate_dismiss(command);
}

static void watch(Command *command, cl_event event) {
    driver.clRetainEvent(event);
    pthread_mutex_lock(&pending_lock);
    command->event = event;
    pthread_mutex_unlock(&pending_lock);
    /* Should the driver refuse the callback, the memory is never freed, which is safe. */
    driver.clSetEventCallback(event, CL_COMPLETE, on_command_ended, command);
}

cl_int submit_end(Submission *job, cl_bool blocking, cl_event *event_out) {
    if (job->command && job->event)
        watch(job->command, job->event);
    else if (job->command)
        gate_dismiss(job->command);
    for (size_t i = 0; !job->command && i < job->touches.size / sizeof(Touch); i++)
        region_release(((Touch *)job->touches.data)[i].region);
    free(job->touches.data);
    cl_int published = blocking ? pending_publish() : CL_SUCCESS;
    job->status = job->status ? job->status : published;
    if (job->status == CL_SUCCESS && event_out)
        *event_out = job->event;
    else if (job->event)
        driver.clReleaseEvent(job->event);
    return job->status;
}
