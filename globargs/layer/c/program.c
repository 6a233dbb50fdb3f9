#include "program.h"
#include "constant.h"
#include "device.h"

static Registry programs = {.lock = PTHREAD_RWLOCK_INITIALIZER};

Program *program_find(cl_program handle) { return registry_find(&programs, handle); }

Target *program_target(const Program *program, cl_device_id device) {
    for (cl_uint i = 0; i < program->device_count; i++)
        if (program->devices[i] == device)
            return &program->targets[i];
    return NULL;
}

bool program_is_built_for(const Program *program, cl_device_id device) {
    cl_build_status status = CL_BUILD_NONE;
    driver.clGetProgramBuildInfo(program_built(program), device, CL_PROGRAM_BUILD_STATUS,
                                 sizeof status, &status, NULL);
    return status == CL_BUILD_SUCCESS;
}

void program_discard_derived(Program *program) {
    variants_free(program->variants);
    program->variants = NULL;
    entry_free(program->footprints);
    program->footprints = NULL;
    program->has_asked_for_footprints = false;
}

void program_discard_build(Program *program) {
    for (cl_uint i = 0; i < program->device_count; i++) {
        storage_release(program->targets[i].storage);
        program->targets[i] = (Target){CL_BUILD_NONE, NULL};
    }
    if (program->lowered)
        driver.clReleaseProgram(program->lowered);
    program->lowered = NULL;
}

static void destroy(Program *program) {
    if (program->targets)
        program_discard_build(program);
    program_discard_derived(program);
    entry_free(program->entry);
    pthread_mutex_destroy(&program->lock);
    free(program->input.data);
    free(program->constants.data);
    free(program->log.data);
    free(program->options);
    free(program->devices);
    free(program->targets);
    free(program);
}

Program *program_adopt(cl_program handle, cl_context context, Origin origin, cl_uint count,
                       const cl_device_id *devices) {
    Program *program = malloc(sizeof *program);
    if (program) {
        *program = (Program){.references = 1, .handle = handle, .context = context};
        program->origin = origin;
        pthread_mutex_init(&program->lock, NULL);
        if (!count)
            program->devices = context_devices(context, &count);
        else if ((program->devices = calloc(count, sizeof *devices)))
            memcpy(program->devices, devices, count * sizeof *devices);
        program->device_count = count;
        if (program->devices && (program->targets = calloc(count, sizeof(Target)))) {
            for (cl_uint i = 0; i < count; i++)
                program->gets_usm |= device_gets_usm(program->devices[i]);
            program_discard_build(program);
            registry_add(&programs, &program->record, handle);
            return program;
        }
        destroy(program);
    }
    driver.clReleaseProgram(handle);
    return NULL;
}

static bool are_in_context(cl_context context, cl_uint count, const cl_device_id *devices) {
    cl_uint known_count, found = 0;
    cl_device_id *known = context_devices(context, &known_count);
    for (cl_uint i = 0; i < count; i++)
        for (cl_uint j = 0; j < known_count && found == i; j++)
            found += devices[i] == known[j];
    free(known);
    return found == count;
}

static cl_program empty_program(cl_context context, cl_int *status) {
    const char *nothing = "\n";
    return driver.clCreateProgramWithSource(context, 1, &nothing, NULL, status);
}

Program *program_invent(cl_context context, Origin origin, cl_uint count,
                        const cl_device_id *devices, cl_int *status) {
    cl_program handle = empty_program(context, status);
    if (!handle)
        return NULL;
    if (!are_in_context(context, count, devices)) {
        driver.clReleaseProgram(handle);
        return created(NULL, CL_INVALID_DEVICE, status);
    }
    Program *program = program_adopt(handle, context, origin, count, devices);
    if (!program)
        return created(NULL, CL_OUT_OF_HOST_MEMORY, status);
    program->ours = true;
    return program;
}

void program_retain(Program *program) {
    program->references++;
    driver.clRetainProgram(program->handle);
}

cl_int program_release(Program *program) {
    cl_program handle = program->handle;
    /* The record goes first: once the driver frees the handle, another thread may be given it. */
    if (!--program->references) {
        registry_remove(&programs, &program->record);
        destroy(program);
    }
    return driver.clReleaseProgram(handle);
}

cl_program program_with_input(Program *program, Buffer input, cl_int *status) {
    if (program && !input.failed) {
        program->input = input;
        return program->handle;
    }
    if (program)
        program_release(program);
    free(input.data);
    return created(NULL, CL_OUT_OF_HOST_MEMORY, status);
}

static cl_program CL_API_CALL from_source(cl_context context, cl_uint count, const char **strings,
                                          const size_t *lengths, cl_int *status) {
    cl_program handle = driver.clCreateProgramWithSource(context, count, strings, lengths, status);
    if (!handle || !context_is_served(context))
        return handle;
    Buffer source = {0};
    for (cl_uint i = 0; i < count; i++)
        append(&source, strings[i],
               lengths && lengths[i] ? strnlen(strings[i], lengths[i]) : strlen(strings[i]));
    return program_with_input(program_adopt(handle, context, FROM_SOURCE, 0, NULL), source, status);
}

/* rusticl reads all of a module as soon as it is given one, which for these is long and in vain. */
static bool has_large_manifest(const void *il, size_t size) {
    static const char piece[] = "__globargs_manifest_1=";
    return il && memmem(il, size, piece, strlen(piece));
}

cl_program CL_API_CALL program_from_il(cl_context context, const void *il, size_t size,
                                       cl_int *status) {
    bool is_served = context_is_served(context);
    bool is_withheld = is_served && has_large_manifest(il, size);
    cl_program handle = is_withheld ? empty_program(context, status)
                                    : driver.clCreateProgramWithIL(context, il, size, status);
    if (!handle || !is_served)
        return handle;
    Program *program = program_adopt(handle, context, FROM_IL, 0, NULL);
    if (program)
        program->ours = program->is_withheld = is_withheld;
    Buffer module = {0};
    append(&module, il, size);
    return program_with_input(program, module, status);
}

static cl_int check_constant(const Program *program, cl_uint id, size_t size, const void *value) {
    size_t wanted = constant_size(program->input, id);
    return !wanted ? CL_INVALID_SPEC_ID : value && size == wanted ? CL_SUCCESS : CL_INVALID_VALUE;
}

static cl_int CL_API_CALL specialise(cl_program handle, cl_uint id, size_t size,
                                     const void *value) {
    /* The driver checks the id and the size against the original module. */
    cl_int status = driver.clSetProgramSpecializationConstant(handle, id, size, value);
    Program *program = program_find(handle);
    if (program && program->is_withheld)
        status = check_constant(program, id, size, value);
    else if (program && status == CL_INVALID_VALUE && !check_constant(program, id, size, value))
        status = CL_SUCCESS;
    if (status != CL_SUCCESS || !program)
        return status;
    pthread_mutex_lock(&program->lock);
    Buffer constants = {0};
    /* Without the value it replaces, so that the cache key depends only on the last ones. */
    for (Reader old = {.rest = {program->constants.data, program->constants.size}};
         old.rest.size;) {
        uint64_t other = take_number(&old);
        Span bytes = take_bytes(&old);
        if (other != id) {
            put_number(&constants, other);
            put_bytes(&constants, bytes.data, bytes.size);
        }
    }
    put_number(&constants, id);
    put_bytes(&constants, value, size);
    free(constants.failed ? constants.data : program->constants.data);
    if (!constants.failed)
        program->constants = constants;
    pthread_mutex_unlock(&program->lock);
    return constants.failed ? CL_OUT_OF_HOST_MEMORY : CL_SUCCESS;
}

static cl_int CL_API_CALL retain(cl_program handle) {
    Program *program = program_find(handle);
    if (program)
        program->references++;
    return driver.clRetainProgram(handle);
}

static cl_int CL_API_CALL release(cl_program handle) {
    Program *program = program_find(handle);
    return program ? program_release(program) : driver.clReleaseProgram(handle);
}

void program_install(cl_icd_dispatch *table) {
    table->clCreateProgramWithSource = from_source;
    table->clCreateProgramWithIL = program_from_il;
    table->clSetProgramSpecializationConstant = specialise;
    table->clRetainProgram = retain;
    table->clReleaseProgram = release;
}
