#include "footprint.h"

/* The driver's binary serves for every program, whoever built it. */
static Entry *ask_helper(const Program *program, cl_device_id device) {
    Buffer log = {0};
    Buffer request =
        helper_start_request(CL_PROGRAM_BINARY_TYPE_EXECUTABLE, FOR_FOOTPRINTS, 1, &device);
    helper_put_binary(&request, program_built(program), device);
    Entry *entry = helper_ask(&request, &log);
    free(request.data);
    free(log.data);
    return entry;
}

static const unsigned char *uses_of(const Entry *entry, const Kernel *kernel) {
    for (Reader reader = {.rest = entry->module}; reader.rest.size;) {
        const char *name = take_text(&reader);
        Span uses = take_bytes(&reader);
        if (!strcmp(name, kernel->name) && uses.size > kernel->own_arguments)
            return uses.data;
    }
    return NULL;
}

const unsigned char *footprint_of(Kernel *kernel, cl_device_id device) {
    Program *program = kernel->program;
    if (kernel->footprint)
        return kernel->footprint;
    pthread_mutex_lock(&program->lock);
    if (!program->has_asked_for_footprints && program_is_built_for(program, device)) {
        program->footprints = ask_helper(program, device);
        program->has_asked_for_footprints = true;
    }
    if (program->footprints)
        kernel->footprint = uses_of(program->footprints, kernel);
    pthread_mutex_unlock(&program->lock);
    return kernel->footprint;
}
