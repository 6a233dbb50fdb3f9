#include "courier.h"

struct Courier {
    Courier *next;
    size_t references;
    cl_context context;
    cl_device_id device;
    cl_command_queue queue;
    cl_kernel patch; /* Built when it is first needed. */
};

static const char *PATCH =
    "kernel void patch(global uchar *to, global const uchar *old) {\n"
    "    size_t at = get_global_id(0);\n"
    "    uchar fresh = old[get_global_size(0) + at];\n"
    "    if (fresh != old[at])\n"
    "        to[at] = fresh;\n"
    "}\n";

static pthread_mutex_t couriers_lock = PTHREAD_MUTEX_INITIALIZER;
static Courier *couriers;

static Courier *new_courier(cl_context context, cl_device_id device, cl_int *status) {
    Courier *courier = malloc(sizeof *courier);
    if (!courier)
        return created(NULL, CL_OUT_OF_HOST_MEMORY, status);
    *courier = (Courier){.next = couriers, .context = context, .device = device};
    courier->queue = driver.clCreateCommandQueueWithProperties(context, device, NULL, status);
    if (courier->queue)
        return couriers = courier;
    free(courier);
    return NULL;
}

Courier *courier_acquire(cl_context context, cl_device_id device, cl_int *status) {
    pthread_mutex_lock(&couriers_lock);
    Courier *courier = couriers;
    while (courier && (courier->context != context || courier->device != device))
        courier = courier->next;
    *status = CL_SUCCESS;
    if (courier || (courier = new_courier(context, device, status)))
        courier->references++;
    pthread_mutex_unlock(&couriers_lock);
    return courier;
}

void courier_release(Courier *courier) {
    pthread_mutex_lock(&couriers_lock);
    if (!--courier->references) {
        Courier **link = &couriers;
        while (*link != courier)
            link = &(*link)->next;
        *link = courier->next;
        if (courier->patch)
            driver.clReleaseKernel(courier->patch);
        driver.clReleaseCommandQueue(courier->queue);
        free(courier);
    }
    pthread_mutex_unlock(&couriers_lock);
}

cl_int courier_read(Courier *courier, void *host, const void *card, size_t size) {
    return driver.clEnqueueSVMMemcpy(courier->queue, CL_TRUE, host, card, size, 0, NULL, NULL);
}

cl_int courier_clear(Courier *courier, void *card, size_t size) {
    static const cl_uint4 zero;
    return driver.clEnqueueSVMMemFill(courier->queue, card, &zero, sizeof zero, size, 0, NULL,
                                      NULL);
}

cl_int courier_write(Courier *courier, void *card, const void *host, size_t size) {
    cl_int status =
        driver.clEnqueueSVMMemcpy(courier->queue, CL_FALSE, card, host, size, 0, NULL, NULL);
    return status ? status : driver.clFlush(courier->queue);
}

static cl_int build_patch(Courier *courier) {
    cl_int status;
    cl_program built = driver.clCreateProgramWithSource(courier->context, 1, &PATCH, NULL, &status);
    if (built && !(status = driver.clBuildProgram(built, 1, &courier->device, "", NULL, NULL)))
        courier->patch = driver.clCreateKernel(built, "patch", &status);
    if (built)
        driver.clReleaseProgram(built);
    return status;
}

cl_int courier_patch(Courier *courier, void *card, void *versions, size_t size) {
    cl_int status = courier->patch ? CL_SUCCESS : build_patch(courier);
    cl_mem buffer = status ? NULL
                           : driver.clCreateBuffer(courier->context, CL_MEM_COPY_HOST_PTR, 2 * size,
                                                   versions, &status);
    if (!buffer)
        return status;
    if (!(status = driver.clSetKernelArgSVMPointer(courier->patch, 0, card)) &&
        !(status = driver.clSetKernelArg(courier->patch, 1, sizeof buffer, &buffer)))
        status = driver.clEnqueueNDRangeKernel(courier->queue, courier->patch, 1, NULL, &size, NULL,
                                               0, NULL, NULL);
    driver.clReleaseMemObject(buffer);
    return status ? status : driver.clFlush(courier->queue);
}

/* clFinish does not say whether the commands worked. An event does. */
cl_int courier_wait(Courier *courier) {
    cl_event done;
    cl_int status = driver.clEnqueueMarkerWithWaitList(courier->queue, 0, NULL, &done);
    if (status == CL_SUCCESS) {
        status = driver.clWaitForEvents(1, &done);
        driver.clReleaseEvent(done);
    }
    return status;
}
