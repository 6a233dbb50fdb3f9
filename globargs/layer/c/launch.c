/* Binding storage to a kernel, and keeping it alive until each launch has ended. */
#include "layer.h"

/* Whether `name` is the list of indirectly used memory that our storage belongs in. */
static bool is_our_list(const Entry *entry, cl_kernel_exec_info name) {
    if (!entry->stable_addresses || !entry->allocation_count)
        return false;
    if (entry->memory == SVM)
        return name == CL_KERNEL_EXEC_INFO_SVM_PTRS || name == CL_KERNEL_EXEC_INFO_SVM_PTRS_ARM;
    return name == KERNEL_EXEC_INFO_DEVICE_PTRS;
}

static cl_kernel_exec_info list_name(const Entry *entry) {
    return entry->memory == SVM ? CL_KERNEL_EXEC_INFO_SVM_PTRS : KERNEL_EXEC_INFO_DEVICE_PTRS;
}

/* Each call replaces the driver's list, so it always gets the application's and ours together. */
static cl_int declare(const Kernel *kernel, cl_kernel handle, const Storage *storage,
                      const Buffer *listed) {
    Buffer list = {0};
    append(&list, listed->data, listed->size);
    for (const Block *block = storage->blocks; block < storage->blocks + storage->count; block++) {
        cl_ulong start = block->address - block->padding;
        if (block->svm)
            append(&list, &block->svm, sizeof block->svm);
        else
            append(&list, &start, sizeof start);
    }
    cl_kernel_exec_info name = list_name(kernel->program->entry);
    cl_int status = list.failed || listed->failed
                        ? CL_OUT_OF_HOST_MEMORY
                        : driver.clSetKernelExecInfo(handle, name, list.size, list.data);
    free(list.data);
    return status;
}

cl_int launch_bind_handle(const Kernel *kernel, cl_kernel handle, const Storage *storage) {
    cl_int status = CL_SUCCESS;
    Reader places = {.rest = kernel->signature ? kernel->signature->places : (Span){0}};
    for (cl_uint index = kernel->own_arguments; status == CL_SUCCESS && places.rest.size; index++) {
        const Block *block = &storage->blocks[take_number(&places)];
        cl_ulong address = block->address + take_number(&places);
        if (block->svm)
            status =
                driver.clSetKernelArgSVMPointer(handle, index, (void *)(uintptr_t)address);
        else if (storage->set_device_pointer)
            status = storage->set_device_pointer(handle, index, address);
        else
            status = driver.clSetKernelArg(handle, index, sizeof(cl_mem), &block->buffer);
    }
    const Entry *entry = kernel->program->entry;
    if (status == CL_SUCCESS && is_our_list(entry, list_name(entry)))
        status = declare(kernel, handle, storage, &kernel->listed);
    return status;
}

cl_int launch_bind(Kernel *kernel, Storage *storage) {
    cl_int status = launch_bind_handle(kernel, kernel->handle, storage);
    kernel->bound = status == CL_SUCCESS ? storage : NULL;
    return status;
}

cl_int launch_constructor(Program *program, cl_device_id device, const Storage *storage) {
    static const size_t one = 1;
    const Entry *entry = program->entry;
    const Kernel kernel = {.program = program, .signature = entry_signature(entry, CONSTRUCTOR)};
    cl_kernel handle = NULL;
    cl_command_queue queue = NULL;
    cl_event done = NULL;
    cl_int status;
    cl_program built = driver.clCreateProgramWithIL(program->context, entry->constructor.data,
                                                    entry->constructor.size, &status);
    if (built && !(status = driver.clBuildProgram(built, 1, &device, "", NULL, NULL)))
        handle = driver.clCreateKernel(built, CONSTRUCTOR, &status);
    if (handle && !(status = launch_bind_handle(&kernel, handle, storage)))
        queue = driver.clCreateCommandQueueWithProperties(program->context, device, NULL, &status);
    if (queue)
        status = driver.clEnqueueNDRangeKernel(queue, handle, 1, NULL, &one, &one, 0, NULL, &done);
    if (done) {
        status = driver.clWaitForEvents(1, &done);
        driver.clReleaseEvent(done);
    }
    if (queue)
        driver.clReleaseCommandQueue(queue);
    if (handle)
        driver.clReleaseKernel(handle);
    if (built)
        driver.clReleaseProgram(built);
    return status;
}

cl_int CL_API_CALL launch_set_exec_info(cl_kernel handle, cl_kernel_exec_info name, size_t size,
                                        const void *value) {
    Kernel *kernel = kernel_find(handle);
    if (!kernel || !kernel->program->ours || !is_our_list(kernel->program->entry, name))
        return variant_note(handle, driver.clSetKernelExecInfo(handle, name, size, value),
                            SET_EXEC_INFO, name, size, value);
    size_t item_size = name == KERNEL_EXEC_INFO_DEVICE_PTRS ? sizeof(cl_ulong) : sizeof(void *);
    if ((size && !value) || size % item_size)
        return CL_INVALID_VALUE;
    Buffer listed = {0};
    append(&listed, value, size);
    pthread_mutex_lock(&kernel->lock);
    cl_int status =
        kernel->bound ? declare(kernel, handle, kernel->bound, &listed) : CL_OUT_OF_RESOURCES;
    free(status == CL_SUCCESS ? kernel->listed.data : listed.data);
    if (status == CL_SUCCESS)
        kernel->listed = listed;
    pthread_mutex_unlock(&kernel->lock);
    return status;
}

/* Switches to the storage of the queue's device. With no such storage, the driver will object. */
static cl_int bind_for_queue(Kernel *kernel, cl_command_queue queue) {
    if (!kernel->program->ours || (kernel->program->device_count == 1 && kernel->bound))
        return CL_SUCCESS;
    cl_device_id device;
    cl_int status =
        driver.clGetCommandQueueInfo(queue, CL_QUEUE_DEVICE, sizeof device, &device, NULL);
    if (status != CL_SUCCESS)
        return status;
    const Target *target = program_target(kernel->program, device);
    if (!target || !target->storage)
        return CL_INVALID_PROGRAM_EXECUTABLE;
    return target->storage == kernel->bound ? CL_SUCCESS : launch_bind(kernel, target->storage);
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
    cl_device_id device;
    if (state == CL_QUEUED &&
        !driver.clGetEventInfo(event, CL_EVENT_COMMAND_QUEUE, sizeof queue, &queue, NULL) &&
        !driver.clGetCommandQueueInfo(queue, CL_QUEUE_DEVICE, sizeof device, &device, NULL) &&
        device_is_rusticl(device))
        return driver.clFlush(queue);
    return status;
}

void launch_install(cl_icd_dispatch *table) {
    table->clGetEventInfo = event_info;
    table->clSetKernelExecInfo = launch_set_exec_info;
    table->clEnqueueNDRangeKernel = enqueue;
    table->clEnqueueTask = enqueue_task;
}
