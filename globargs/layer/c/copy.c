#include "copy.h"
#include "event.h"
#include "submit.h"

/* radeonsi overruns its stack on a wider one. */
enum { WIDEST_PATTERN = 16 };

static cl_int mark(Submission *job) {
    return driver.clEnqueueMarkerWithWaitList(job->queue, job->wait_count, job->wait_list,
                                              &job->event);
}

/* rusticl takes a write to a part of an allocation for a write to all of it, and drops what another
 * device holds. A read brings it here first. */
static cl_int bring_here(const Submission *job, const void *to) {
    static char unused;
    Region *region = region_find(job->context, to);
    bool may_be_elsewhere =
        region && region->has_several_devices && region->type == CL_MEM_TYPE_DEVICE_INTEL;
    region_release(region);
    return may_be_elsewhere ? driver.clEnqueueSVMMemcpy(job->queue, CL_FALSE, &unused, to, 1,
                                                        job->wait_count, job->wait_list, NULL)
                            : CL_SUCCESS;
}

cl_int CL_API_CALL copy_bytes(cl_command_queue queue, cl_bool blocking, void *to, const void *from,
                              size_t size, cl_uint wait_count, const cl_event *wait_list,
                              cl_event *event_out) {
    Submission job = submission(queue, wait_count, wait_list);
    submit_touch(&job, from, size, READS);
    submit_touch(&job, to, size, OVERWRITES);
    if (!submit_begin(&job))
        return submit_end(&job, blocking, event_out);
    if (!size && to && from && job.touches.size) { /* radeonsi cannot map no bytes. */
        if (!(job.status = mark(&job)) && blocking)
            job.status = driver.clWaitForEvents(1, &job.event);
    } else if (!(job.status = bring_here(&job, to))) {
        job.status = driver.clEnqueueSVMMemcpy(queue, blocking, to, from, size, wait_count,
                                               wait_list, &job.event);
    }
    return submit_end(&job, blocking, event_out);
}

/* Lays the pattern down once, and doubles it. rusticl runs every queue in order. */
static cl_int fill_wide(Submission *job, char *to, const char *pattern, size_t pattern_size,
                        size_t size) {
    cl_int status = CL_SUCCESS;
    for (size_t at = 0; !status && at < pattern_size; at += WIDEST_PATTERN)
        status = driver.clEnqueueSVMMemFill(job->queue, to + at, pattern + at, WIDEST_PATTERN,
                                            WIDEST_PATTERN, job->wait_count, job->wait_list, NULL);
    for (size_t done = pattern_size; !status && done < size; done *= 2)
        status = driver.clEnqueueSVMMemcpy(job->queue, CL_FALSE, to + done, to,
                                           done < size - done ? done : size - done, 0, NULL, NULL);
    return status ? status : mark(job);
}

static bool is_valid_fill(const void *to, const void *pattern, size_t pattern_size, size_t size) {
    return to && pattern && pattern_size && pattern_size <= sizeof(cl_long16) &&
           !((pattern_size | (uintptr_t)to | size) & (pattern_size - 1));
}

cl_int CL_API_CALL copy_fill(cl_command_queue queue, void *to, const void *pattern,
                             size_t pattern_size, size_t size, cl_uint wait_count,
                             const cl_event *wait_list, cl_event *event_out) {
    if (!is_valid_fill(to, pattern, pattern_size, size))
        return CL_INVALID_VALUE;
    Submission job = submission(queue, wait_count, wait_list);
    bool is_usm = submit_touch(&job, to, size, OVERWRITES);
    if (!submit_begin(&job) || (job.status = bring_here(&job, to)))
        return submit_end(&job, CL_FALSE, event_out);
    if (is_usm && !size)
        job.status = mark(&job);
    else if (is_usm && pattern_size > WIDEST_PATTERN)
        job.status = fill_wide(&job, to, pattern, pattern_size, size);
    else
        job.status = driver.clEnqueueSVMMemFill(queue, to, pattern, pattern_size, size, wait_count,
                                                wait_list, &job.event);
    return submit_end(&job, CL_FALSE, event_out);
}

static bool is_for_host_too(const Submission *job, const void *pointer) {
    Region *region = region_find(job->context, pointer);
    bool found = region && region->type != CL_MEM_TYPE_DEVICE_INTEL;
    region_release(region);
    return found;
}

cl_int copy_prefetch(cl_command_queue queue, const void *pointer, size_t size,
                     cl_mem_migration_flags flags, cl_uint wait_count, const cl_event *wait_list,
                     cl_event *event_out) {
    if (flags & ~(CL_MIGRATE_MEM_OBJECT_HOST | CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED))
        return CL_INVALID_VALUE;
    Submission job = submission(queue, wait_count, wait_list);
    if (!flags && is_for_host_too(&job, pointer))
        submit_touch(&job, pointer, size, READS);
    if (submit_begin(&job))
        job.status = mark(&job);
    return submit_end(&job, CL_FALSE, event_out);
}

/* The driver's own migration would replace a whole copy, and a hint may be ignored. */
static cl_int CL_API_CALL migrate_svm(cl_command_queue queue, cl_uint count, const void **pointers,
                                      const size_t *sizes, cl_mem_migration_flags flags,
                                      cl_uint wait_count, const cl_event *wait_list,
                                      cl_event *event_out) {
    Submission job = submission(queue, wait_count, wait_list);
    for (cl_uint i = 0; pointers && i < count; i++)
        if (is_for_host_too(&job, pointers[i]))
            return event_label(
                copy_prefetch(queue, NULL, 0, flags, wait_count, wait_list, event_out), event_out,
                CL_COMMAND_SVM_MIGRATE_MEM);
    return driver.clEnqueueSVMMigrateMem(queue, count, pointers, sizes, flags, wait_count,
                                         wait_list, event_out);
}

static cl_int CL_API_CALL map(cl_command_queue queue, cl_bool blocking, cl_map_flags flags,
                              void *pointer, size_t size, cl_uint wait_count,
                              const cl_event *wait_list, cl_event *event_out) {
    Submission job = submission(queue, wait_count, wait_list);
    if (is_for_host_too(&job, pointer))
        flags = CL_MAP_WRITE_INVALIDATE_REGION; /* With this, the driver moves nothing. */
    job.status = driver.clEnqueueSVMMap(queue, blocking, flags, pointer, size, wait_count,
                                        wait_list, &job.event);
    return submit_end(&job, blocking, event_out);
}

static cl_int CL_API_CALL fill_svm(cl_command_queue queue, void *to, const void *pattern,
                                   size_t pattern_size, size_t size, cl_uint wait_count,
                                   const cl_event *wait_list, cl_event *event_out) {
    return (region_count ? copy_fill : driver.clEnqueueSVMMemFill)(
        queue, to, pattern, pattern_size, size, wait_count, wait_list, event_out);
}

void copy_install(cl_icd_dispatch *table) {
    table->clEnqueueSVMMemcpy = copy_bytes;
    table->clEnqueueSVMMemFill = fill_svm;
    table->clEnqueueSVMMigrateMem = migrate_svm;
    table->clEnqueueSVMMap = map;
}
