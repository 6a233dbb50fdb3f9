#include "launch.h"
#include "assertion.h"
#include "device.h"
#include "printing.h"
#include "reach.h"

static cl_kernel create_variant(Kernel *kernel, cl_device_id device, const size_t size[3]) {
    Program *program = kernel->program;
    pthread_mutex_lock(&program->lock);
    Variant *shared = variant_find(&program->variants, kernel->name, device, size);
    if (shared && !shared->program)
        variant_build(shared, program->context, program_built(program), program->constants);
    cl_program built = shared ? shared->program : NULL;
    pthread_mutex_unlock(&program->lock);
    return built ? driver.clCreateKernel(built, kernel->name, NULL) : NULL;
}

/* A variant that is ready to launch, if that size needs one. The caller holds the kernel's lock. */
static cl_kernel variant_for(Kernel *kernel, cl_command_queue queue, cl_uint dimensions,
                             const size_t *local) {
    size_t size[3] = {1, 1, 1};
    if (local && dimensions <= 3)
        memcpy(size, local, dimensions * sizeof *size);
    size_t items = size[0] * size[1] * size[2];
    cl_device_id device = items > kernel->plain_limit ? queue_device(queue) : NULL;
    if (!device || !program_is_built_for(kernel->program, device) ||
        items <= variant_limit(kernel->handle, device) ||
        items > device_number(device, CL_DEVICE_MAX_WORK_GROUP_SIZE))
        return NULL;
    Variant *own = variant_find(&kernel->variants, "", device, size);
    if (own && !own->kernel)
        own->kernel = create_variant(kernel, device, size);
    if (!own || !own->kernel)
        return NULL;
    cl_int status = CL_SUCCESS;
    for (const Setting *each = kernel->settings; each && !status; each = each->next)
        status = replay(kernel->program->context, own->kernel, each);
    if (status == CL_SUCCESS)
        status = bind_handle(kernel, own->kernel, kernel->bound);
    return status == CL_SUCCESS ? own->kernel : NULL;
}

/* Switches to the storage of the queue's device. With no such storage, the driver will object. */
static cl_int bind_for_queue(Kernel *kernel, cl_command_queue queue) {
    if (!kernel->program->ours || (kernel->program->device_count == 1 && kernel->bound))
        return CL_SUCCESS;
    cl_device_id device = queue_device(queue);
    if (!device)
        return CL_INVALID_COMMAND_QUEUE;
    const Target *target = program_target(kernel->program, device);
    if (!target || !target->storage)
        return CL_INVALID_PROGRAM_EXECUTABLE;
    return target->storage == kernel->bound ? CL_SUCCESS : bind_storage(kernel, target->storage);
}

static void CL_CALLBACK on_launch_ended(cl_event event, cl_int status, void *storage) {
    (void)event;
    (void)status;
    storage_release(storage);
}

static cl_int CL_API_CALL enqueue_range(cl_command_queue queue, cl_kernel handle,
                                        cl_uint dimensions, const size_t *offset,
                                        const size_t *global, const size_t *local,
                                        cl_uint wait_count, const cl_event *wait_list,
                                        cl_event *event_out) {
    Kernel *kernel = kernel_find(handle);
    if (!kernel || !(kernel->program->ours || kernel->plain_limit < SIZE_MAX || region_count))
        return driver.clEnqueueNDRangeKernel(queue, handle, dimensions, offset, global, local,
                                             wait_count, wait_list, event_out);
    Submission job = submission(queue, wait_count, wait_list);
    /* Several threads may launch one kernel at once, on different devices. */
    pthread_mutex_lock(&kernel->lock);
    job.status = bind_for_queue(kernel, queue);
    Storage *storage = kernel->bound;
    if (job.status == CL_SUCCESS && job.context)
        reach(&job, kernel);
    cl_kernel variant = job.status ? NULL : variant_for(kernel, queue, dimensions, local);
    if (submit_begin(&job)) {
        Printing *printing =
            kernel->signature && kernel->signature->prints
                ? printing_begin(kernel->program->context, queue, wait_count, wait_list)
                : NULL;
        job.status = driver.clEnqueueNDRangeKernel(queue, variant ? variant : handle, dimensions,
                                                   offset, global, local, wait_count, wait_list,
                                                   &job.event);
        printing_end(printing, job.event);
    }
    pthread_mutex_unlock(&kernel->lock);
    if (job.status == CL_SUCCESS && storage && storage->count) {
        /* Should the driver refuse the callback, the storage is never freed, which is safe. */
        storage->references++;
        driver.clSetEventCallback(job.event, CL_COMPLETE, on_launch_ended, storage);
        if (kernel->signature && kernel->signature->count)
            assertion_watch(kernel->program->entry, storage, queue, job.event);
    }
    return submit_end(&job, CL_FALSE, event_out);
}

static cl_int CL_API_CALL enqueue_task(cl_command_queue queue, cl_kernel handle, cl_uint wait_count,
                                       const cl_event *wait_list, cl_event *event_out) {
    static const size_t one = 1;
    if (!kernel_find(handle))
        return driver.clEnqueueTask(queue, handle, wait_count, wait_list, event_out);
    return enqueue_range(queue, handle, 1, NULL, &one, &one, wait_count, wait_list, event_out);
}

void launch_install(cl_icd_dispatch *table) {
    table->clEnqueueNDRangeKernel = enqueue_range;
    table->clEnqueueTask = enqueue_task;
}
