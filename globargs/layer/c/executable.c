#include "executable.h"
#include "binding.h"

static void copy_driver_log(Program *program, cl_device_id device) {
    size_t size = 0;
    driver.clGetProgramBuildInfo(program->lowered, device, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    char *text = calloc(size + 1, 1);
    if (text) {
        driver.clGetProgramBuildInfo(program->lowered, device, CL_PROGRAM_BUILD_LOG, size, text,
                                     NULL);
        program_say(program, text);
        if (*text && text[strlen(text) - 1] != '\n')
            program_say(program, "\n");
    }
    free(text);
}

static cl_int explain(Program *program, const char *cause, cl_int status) {
    char line[160];
    snprintf(line, sizeof line, "globargs: error: %s (OpenCL error %d)\n", cause, status);
    program_say(program, line);
    fputs(line, stderr);
    return status == CL_INVALID_BUILD_OPTIONS ? status : CL_BUILD_PROGRAM_FAILURE;
}

/* The storage has its initial bytes by now. */
static cl_int run_constructors(Program *program, cl_device_id device, const Storage *storage) {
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
    if (handle && !(status = bind_handle(&kernel, handle, storage)))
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

cl_int executable_make(Program *program, cl_uint count, const cl_device_id *devices,
                       const char *options) {
    const Entry *entry = program->entry;
    cl_int status = CL_SUCCESS;
    if (!program->lowered)
        program->lowered = driver.clCreateProgramWithIL(program->context, entry->module.data,
                                                        entry->module.size, &status);
    if (status == CL_SUCCESS) {
        status = driver.clBuildProgram(program->lowered, count, devices, options, NULL, NULL);
        copy_driver_log(program, devices[0]);
    }
    if (status != CL_SUCCESS)
        return explain(program,
                       "the driver refused the lowered module; with rusticl, "
                       "RUSTICL_DEBUG=program shows why",
                       status);
    for (cl_uint i = 0; i < count; i++) {
        Target *target = program_target(program, devices[i]);
        storage_release(target->storage);
        target->storage = storage_create(program->context, devices[i], entry, &status);
        if (!target->storage)
            return explain(program, "the device has no room for the program's globals", status);
        if (entry->constructor.size &&
            (status = run_constructors(program, devices[i], target->storage)))
            return explain(program, "the program's constructors could not be run", status);
    }
    return CL_SUCCESS;
}
