#include "query.h"
#include "binary.h"

static cl_int answer_text(const void *text, size_t room, void *out, size_t *size_out) {
    const char *known = text ? text : "";
    return answer(known, strlen(known) + 1, room, out, size_out);
}

static cl_int describe(const Program *program, cl_program_info name, size_t room, void *out,
                       size_t *size_out) {
    switch (name) {
    case CL_PROGRAM_NUM_DEVICES:
        return answer(&program->device_count, sizeof(cl_uint), room, out, size_out);
    case CL_PROGRAM_DEVICES:
        return answer(program->devices, program->device_count * sizeof(cl_device_id), room, out,
                      size_out);
    case CL_PROGRAM_SOURCE:
        if (program->origin != FROM_SOURCE)
            return answer_text("", room, out, size_out);
        break;
    case CL_PROGRAM_IL:
        if (program->is_withheld)
            return answer(program->input.data, program->input.size, room, out, size_out);
        break;
    case CL_PROGRAM_NUM_KERNELS:
    case CL_PROGRAM_KERNEL_NAMES:
    case CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT:
    case CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT:
        return program->lowered
                   ? driver.clGetProgramInfo(program->lowered, name, room, out, size_out)
                   : CL_INVALID_PROGRAM_EXECUTABLE;
    }
    return driver.clGetProgramInfo(program->handle, name, room, out, size_out);
}

static cl_int CL_API_CALL query_program(cl_program handle, cl_program_info name, size_t room,
                                        void *out, size_t *size_out) {
    Program *program = program_find(handle);
    if (!program)
        return driver.clGetProgramInfo(handle, name, room, out, size_out);
    cl_int status;
    pthread_mutex_lock(&program->lock);
    if (name == CL_PROGRAM_BINARY_SIZES || name == CL_PROGRAM_BINARIES)
        status = binary_query(program, name, room, out, size_out);
    else if (program->ours)
        status = describe(program, name, room, out, size_out);
    else
        status = driver.clGetProgramInfo(handle, name, room, out, size_out);
    pthread_mutex_unlock(&program->lock);
    return status;
}

static cl_int describe_build(const Program *program, const Target *target,
                             cl_program_build_info name, size_t room, void *out, size_t *size_out) {
    bool has_code =
        target->status == CL_BUILD_SUCCESS || (program->origin == FROM_BINARY && program->entry);
    cl_program_binary_type type = has_code ? program->entry->type : CL_PROGRAM_BINARY_TYPE_NONE;
    size_t total_size = has_code ? program->entry->total_size : 0;
    bool attempted = target->status != CL_BUILD_NONE;
    switch (name) {
    case CL_PROGRAM_BUILD_STATUS:
        return answer(&target->status, sizeof target->status, room, out, size_out);
    case CL_PROGRAM_BUILD_OPTIONS:
        return answer_text(attempted ? program->options : NULL, room, out, size_out);
    case CL_PROGRAM_BUILD_LOG:
        return answer_text(attempted ? program->log.data : NULL, room, out, size_out);
    case CL_PROGRAM_BINARY_TYPE:
        return answer(&type, sizeof type, room, out, size_out);
    case CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE:
        return answer(&total_size, sizeof total_size, room, out, size_out);
    }
    return CL_INVALID_VALUE;
}

/* Source that does not compile goes to the driver. Its complaint may be only about the globals, so
 * the log starts with ours. */
static bool has_note(const Program *program, cl_device_id device) {
    cl_build_status status = CL_BUILD_NONE;
    if (program->log.size)
        driver.clGetProgramBuildInfo(program->handle, device, CL_PROGRAM_BUILD_STATUS,
                                     sizeof status, &status, NULL);
    return status == CL_BUILD_ERROR;
}

static cl_int join_logs(const Program *program, cl_device_id device, size_t room, void *out,
                        size_t *size_out) {
    size_t size = 0;
    driver.clGetProgramBuildInfo(program->handle, device, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    char *text = calloc(program->log.size + size + 1, 1);
    if (!text)
        return CL_OUT_OF_HOST_MEMORY;
    driver.clGetProgramBuildInfo(program->handle, device, CL_PROGRAM_BUILD_LOG, size,
                                 mempcpy(text, program->log.data, program->log.size), NULL);
    cl_int status = answer_text(text, room, out, size_out);
    free(text);
    return status;
}

cl_int CL_API_CALL query_build(cl_program handle, cl_device_id device, cl_program_build_info name,
                               size_t room, void *out, size_t *size_out) {
    Program *program = program_find(handle);
    if (!program)
        return driver.clGetProgramBuildInfo(handle, device, name, room, out, size_out);
    const Target *target = program_target(program, device);
    cl_int status;
    pthread_mutex_lock(&program->lock);
    if (program->ours)
        status =
            target ? describe_build(program, target, name, room, out, size_out) : CL_INVALID_DEVICE;
    else if (name == CL_PROGRAM_BUILD_LOG && has_note(program, device))
        status = join_logs(program, device, room, out, size_out);
    else
        status = driver.clGetProgramBuildInfo(handle, device, name, room, out, size_out);
    pthread_mutex_unlock(&program->lock);
    return status;
}

void query_install(cl_icd_dispatch *table) {
    table->clGetProgramInfo = query_program;
    table->clGetProgramBuildInfo = query_build;
}
