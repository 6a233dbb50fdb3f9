#include "variable.h"
#include "copy.h"
#include "device.h"
#include "event.h"
#include "program.h"

enum { COMMAND_READ_VARIABLE = 0x418E, COMMAND_WRITE_VARIABLE = 0x418F };

typedef struct {
    Storage *storage;
    const Block *block;
    size_t offset;
} Place;

/* The caller holds the program's lock. */
static cl_int locate(const Program *program, cl_device_id device, const char *name, size_t offset,
                     size_t size, Place *place) {
    const Target *target = program_target(program, device);
    if (!target || !program_is_built_for(program, device))
        return CL_INVALID_PROGRAM_EXECUTABLE;
    if (!program->ours)
        return CL_INVALID_ARG_VALUE; /* The driver builds only what has no globals. */
    Variable variable = entry_variable(program->entry, name);
    if (!variable.size)
        return CL_INVALID_ARG_VALUE;
    if (size > variable.size || offset > variable.size - size)
        return CL_INVALID_VALUE;
    const Block *block = &target->storage->blocks[variable.allocation];
    *place = (Place){target->storage, block, block->padding + variable.offset + offset};
    place->storage->references++;
    return CL_SUCCESS;
}

static cl_int transfer(cl_command_queue queue, Place place, bool writes, cl_bool blocking,
                       size_t size, void *host, cl_uint wait_count, const cl_event *wait_list,
                       cl_event *event) {
    if (!size) { /* radeonsi cannot map no bytes. */
        cl_int status = driver.clEnqueueMarkerWithWaitList(queue, wait_count, wait_list, event);
        return status || !blocking ? status : driver.clWaitForEvents(1, event);
    }
    if (place.block->svm) {
        void *global = (char *)place.block->svm + place.offset;
        return copy_bytes(queue, blocking, writes ? global : host, writes ? host : global, size,
                          wait_count, wait_list, event);
    }
    if (writes)
        return driver.clEnqueueWriteBuffer(queue, place.block->buffer, blocking, place.offset, size,
                                           host, wait_count, wait_list, event);
    return driver.clEnqueueReadBuffer(queue, place.block->buffer, blocking, place.offset, size, host,
                                      wait_count, wait_list, event);
}

static void CL_CALLBACK on_ended(cl_event event, cl_int status, void *storage) {
    (void)event;
    (void)status;
    storage_release(storage);
}

static cl_int enqueue(cl_command_type type, cl_command_queue queue, cl_program handle,
                      const char *name, cl_bool blocking, size_t size, size_t offset, void *host,
                      cl_uint wait_count, const cl_event *wait_list, cl_event *event_out) {
    cl_context context;
    Program *program = program_find(handle);
    if (driver.clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof context, &context, NULL))
        return CL_INVALID_COMMAND_QUEUE;
    if (!program)
        return CL_INVALID_PROGRAM;
    if (program->context != context)
        return CL_INVALID_CONTEXT;
    if (!name || !host)
        return CL_INVALID_VALUE;
    Place place;
    pthread_mutex_lock(&program->lock);
    cl_int status = locate(program, queue_device(queue), name, offset, size, &place);
    pthread_mutex_unlock(&program->lock);
    if (status != CL_SUCCESS)
        return status;

    cl_event event = NULL;
    status = transfer(queue, place, type == COMMAND_WRITE_VARIABLE, blocking, size, host,
                      wait_count, wait_list, &event);
    /* Should the driver refuse the callback, the storage is never freed, which is safe. */
    if (event)
        driver.clSetEventCallback(event, CL_COMPLETE, on_ended, place.storage);
    else
        storage_release(place.storage);
    if (status == CL_SUCCESS && event_out)
        *event_out = event;
    else if (event)
        driver.clReleaseEvent(event);
    return event_label(status, event_out, type);
}

static cl_int CL_API_CALL read_variable(cl_command_queue queue, cl_program program,
                                        const char *name, cl_bool blocking, size_t size,
                                        size_t offset, void *to, cl_uint wait_count,
                                        const cl_event *wait_list, cl_event *event) {
    return enqueue(COMMAND_READ_VARIABLE, queue, program, name, blocking, size, offset, to,
                   wait_count, wait_list, event);
}

static cl_int CL_API_CALL write_variable(cl_command_queue queue, cl_program program,
                                         const char *name, cl_bool blocking, size_t size,
                                         size_t offset, const void *from, cl_uint wait_count,
                                         const cl_event *wait_list, cl_event *event) {
    return enqueue(COMMAND_WRITE_VARIABLE, queue, program, name, blocking, size, offset,
                   (void *)from, wait_count, wait_list, event);
}

void *variable_function(const char *name) {
    if (!strcmp(name, "clEnqueueReadGlobalVariableINTEL"))
        return read_variable;
    return strcmp(name, "clEnqueueWriteGlobalVariableINTEL") ? NULL : write_variable;
}
