#include "buffers.h"
#include "device.h"
#include "submit.h"

/* What these calls end with. */
#define EVENTS cl_uint wait_count, const cl_event *wait_list, cl_event *event_out

#define TRANSFER(function, use, ...)                                                               \
    Submission job = submission(queue, wait_count, wait_list);                                     \
    submit_touch(&job, host, 0, use);                                                              \
    if (submit_begin(&job))                                                                        \
        job.status = driver.function(queue, memory, blocking, __VA_ARGS__, host, wait_count,       \
                                     wait_list, &job.event);                                       \
    return submit_end(&job, blocking, event_out)

static cl_int CL_API_CALL read_buffer(cl_command_queue queue, cl_mem memory, cl_bool blocking,
                                      size_t offset, size_t size, void *host, EVENTS) {
    TRANSFER(clEnqueueReadBuffer, WRITES_ON_HOST, offset, size);
}

static cl_int CL_API_CALL write_buffer(cl_command_queue queue, cl_mem memory, cl_bool blocking,
                                       size_t offset, size_t size, const void *host, EVENTS) {
    TRANSFER(clEnqueueWriteBuffer, READS_ON_HOST, offset, size);
}

static cl_int CL_API_CALL read_box(cl_command_queue queue, cl_mem memory, cl_bool blocking,
                                   const size_t *origin, const size_t *host_origin,
                                   const size_t *box, size_t row, size_t slice, size_t host_row,
                                   size_t host_slice, void *host, EVENTS) {
    TRANSFER(clEnqueueReadBufferRect, WRITES_ON_HOST, origin, host_origin, box, row, slice,
             host_row, host_slice);
}

static cl_int CL_API_CALL write_box(cl_command_queue queue, cl_mem memory, cl_bool blocking,
                                    const size_t *origin, const size_t *host_origin,
                                    const size_t *box, size_t row, size_t slice, size_t host_row,
                                    size_t host_slice, const void *host, EVENTS) {
    TRANSFER(clEnqueueWriteBufferRect, READS_ON_HOST, origin, host_origin, box, row, slice,
             host_row, host_slice);
}

static cl_int CL_API_CALL read_image(cl_command_queue queue, cl_mem memory, cl_bool blocking,
                                     const size_t *origin, const size_t *box, size_t row,
                                     size_t slice, void *host, EVENTS) {
    TRANSFER(clEnqueueReadImage, WRITES_ON_HOST, origin, box, row, slice);
}

static cl_int CL_API_CALL write_image(cl_command_queue queue, cl_mem memory, cl_bool blocking,
                                      const size_t *origin, const size_t *box, size_t row,
                                      size_t slice, const void *host, EVENTS) {
    TRANSFER(clEnqueueWriteImage, READS_ON_HOST, origin, box, row, slice);
}

static void *mapped(void *pointer, cl_bool blocking, cl_int *status_out) {
    cl_int status = pointer && blocking ? pending_publish() : CL_SUCCESS;
    return status ? created(NULL, status, status_out) : pointer;
}

static void *CL_API_CALL map_buffer(cl_command_queue queue, cl_mem memory, cl_bool blocking,
                                    cl_map_flags flags, size_t offset, size_t size, EVENTS,
                                    cl_int *status) {
    return mapped(driver.clEnqueueMapBuffer(queue, memory, blocking, flags, offset, size,
                                            wait_count, wait_list, event_out, status),
                  blocking, status);
}

static void *CL_API_CALL map_image(cl_command_queue queue, cl_mem memory, cl_bool blocking,
                                   cl_map_flags flags, const size_t *origin, const size_t *box,
                                   size_t *row, size_t *slice, EVENTS, cl_int *status) {
    return mapped(driver.clEnqueueMapImage(queue, memory, blocking, flags, origin, box, row, slice,
                                           wait_count, wait_list, event_out, status),
                  blocking, status);
}

/* Such a buffer would be the card's copy under another name, which we could not keep in step. */
static bool refuses_storage(cl_context context, cl_mem_flags flags, const void *host) {
    Region *region = flags & CL_MEM_USE_HOST_PTR ? region_find(context, host) : NULL;
    bool refused = region && region->type != CL_MEM_TYPE_DEVICE_INTEL &&
                   !context_shares_host_memory(context);
    region_release(region);
    if (refused)
        fputs("globargs: error: on this device a buffer cannot live in host or shared memory; "
              "create it with CL_MEM_COPY_HOST_PTR\n",
              stderr);
    return refused;
}

static cl_mem CL_API_CALL create(cl_context context, cl_mem_flags flags, size_t size, void *host,
                                 cl_int *status) {
    return refuses_storage(context, flags, host)
               ? created(NULL, CL_INVALID_HOST_PTR, status)
               : driver.clCreateBuffer(context, flags, size, host, status);
}

static cl_mem CL_API_CALL create_with(cl_context context, const cl_mem_properties *properties,
                                      cl_mem_flags flags, size_t size, void *host, cl_int *status) {
    return refuses_storage(context, flags, host)
               ? created(NULL, CL_INVALID_HOST_PTR, status)
               : driver.clCreateBufferWithProperties(context, properties, flags, size, host,
                                                     status);
}

void buffers_install(cl_icd_dispatch *table) {
    table->clEnqueueReadBuffer = read_buffer;
    table->clEnqueueWriteBuffer = write_buffer;
    table->clEnqueueReadBufferRect = read_box;
    table->clEnqueueWriteBufferRect = write_box;
    table->clEnqueueReadImage = read_image;
    table->clEnqueueWriteImage = write_image;
    table->clEnqueueMapBuffer = map_buffer;
    table->clEnqueueMapImage = map_image;
    table->clCreateBuffer = create;
    table->clCreateBufferWithProperties = create_with;
}
