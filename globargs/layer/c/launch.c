#include "launch.h"
#include "binding.h"
#include "device.h"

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

/* A kernel that is ready to launch at that size, or NULL. The caller holds the kernel's lock. */
static cl_kernel variant_for(Kernel *kernel, cl_command_queue queue, cl_uint dimensions,
                             const size_t *local) {
    size_t size[3] = {1, 1, 1};
    cl_device_id device = queue_device(queue);
    if (!kernel->may_need_variant || !local || dimensions > 3 || !device)
        return NULL;
    memcpy(size, local, dimensions * sizeof *size);
    size_t items = size[0] * size[1] * size[2];
    if (items <= variant_limit(kernel->handle, device) ||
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
    if (status == CL_SUCCESS && kernel->bound)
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

static cl_int CL_API_CALL enqueue(cl_command_queue queue, cl_kernel handle, cl_uint dimensions,
                                  const size_t *offset, const size_t *global, const size_t *local,
                                  cl_uint wait_count, const cl_event *wait_list,
                                  cl_event *event_out) {
    Kernel *kernel = kernel_find(handle);
    if (!kernel || !(kernel->program->ours || kernel->may_need_variant))
        return driver.clEnqueueNDRangeKernel(queue, handle, dimensions, offset, global, local,
                                             wait_count, wait_list, event_out);
    cl_event event;
    /* Several threads may launch one kernel at once, on different devices. */
    pthread_mutex_lock(&kernel->lock);
    cl_int status = bind_for_queue(kernel, queue);
    Storage *storage = kernel->bound;
    if (status == CL_SUCCESS)
        status = driver.clEnqueueNDRangeKernel(queue, handle, dimensions, offset, global, local,
                                               wait_count, wait_list, &event);
    cl_kernel variant =
        status == CL_INVALID_WORK_GROUP_SIZE ? variant_for(kernel, queue, dimensions, local) : NULL;
    if (variant)
        status = driver.clEnqueueNDRangeKernel(queue, variant, dimensions, offset, global, local,
                                               wait_count, wait_list, &event);
    pthread_mutex_unlock(&kernel->lock);
    if (status != CL_SUCCESS)
        return status;
    if (storage && storage->count) {
        /* Should the driver refuse the callback, the storage is never freed, which is safe. */
        storage->references++;
        driver.clSetEventCallback(event, CL_COMPLETE, on_launch_ended, storage);
    }
    if (event_out)
        *event_out = event;
    else
        driver.clReleaseEvent(event);
    return CL_SUCCESS;
}

static cl_int CL_API_CALL enqueue_task(cl_command_queue queue, cl_kernel handle, cl_uint wait_count,
                                       const cl_event *wait_list, cl_event *event_out) {
    static const size_t one = 1;
    if (!kernel_find(handle))
        return driver.clEnqueueTask(queue, handle, wait_count, wait_list, event_out);
    return enqueue(queue, handle, 1, NULL, &one, &one, wait_count, wait_list, event_out);
}

/* chipStar's hipEventQuery never flushes, so on rusticl a loop that polls it would never end. */
static cl_int CL_API_CALL event_info(cl_event event, cl_event_info name, size_t room, void *out,
                                     size_t *size_out) {
    cl_int status = driver.clGetEventInfo(event, name, room, out, size_out), state;
    if (status || name != CL_EVENT_COMMAND_EXECUTION_STATUS || !out)
        return status;
    memcpy(&state, out, sizeof state);
    cl_command_queue queue;
    if (state == CL_QUEUED &&
        !driver.clGetEventInfo(event, CL_EVENT_COMMAND_QUEUE, sizeof queue, &queue, NULL) &&
        device_is_rusticl(queue_device(queue)))
        return driver.clFlush(queue);
    return status;
}

void launch_install(cl_icd_dispatch *table) {
    table->clGetEventInfo = event_info;
    table->clEnqueueNDRangeKernel = enqueue;
    table->clEnqueueTask = enqueue_task;
}
