/* The life of a program: creation from source or IL, specialisation and release.
 *
 * The application's handle is a real program of the driver's. When it needs repair, the driver
 * never builds it: a second program, `lowered`, is built in its place and supplies the kernels. */
#pragma once

#include "helper.h"
#include "registry.h"
#include "storage.h"
#include "variant.h"

typedef struct {
    cl_build_status status;
    Storage *storage;
} Target;

typedef struct {
    Record record;
    atomic_size_t references; /* The application's, and one for each kernel. */
    cl_program handle;
    cl_context context;
    Origin origin;
    Buffer input; /* The source, the IL, or a binary of the driver's own. */
    cl_uint device_count;
    cl_device_id *devices;
    bool gets_usm;    /* On some device. */
    bool is_withheld; /* The driver never saw the IL, so `handle` is empty and cannot be built. */

    pthread_mutex_t lock; /* Guards the rest, which cannot change while there are kernels. */
    size_t kernel_count;
    Buffer constants; /* Each specialisation constant's id and value. */
    bool ours;        /* The layer answers for the last build, not the driver. */
    Entry *entry;
    cl_program lowered;
    char *options;
    Buffer log;
    Target *targets;          /* In the order of `devices`. */
    Variant *variants;        /* Programs that were built for one work-group size. */
    Entry *footprints;
    bool has_asked_for_footprints;
} Program;

/* The driver's program that has the kernels. NULL if ours is not built. */
static inline cl_program program_built(const Program *program) {
    return program->ours ? program->lowered : program->handle;
}

static inline void program_say(Program *program, const char *text) {
    append(&program->log, text, strlen(text));
}

Program *program_find(cl_program handle);
/* Takes over `handle`, and releases it on failure. No devices means those of the context. */
Program *program_adopt(cl_program handle, cl_context context, Origin origin, cl_uint count,
                       const cl_device_id *devices);
/* Gives it `input`, and gives its handle. If either lacked memory, both are released. */
cl_program program_with_input(Program *program, Buffer input, cl_int *status);
/* A program with nothing in it, for when the driver has no part in making the handle. */
Program *program_invent(cl_context context, Origin origin, cl_uint count,
                        const cl_device_id *devices, cl_int *status);
/* NULL if the program is not for that device. */
Target *program_target(const Program *program, cl_device_id device);
/* rusticl aborts when it is asked about a device that the program was not built for. */
bool program_is_built_for(const Program *program, cl_device_id device);
/* Forgets what was derived from the last build for its launches. */
void program_discard_derived(Program *program);
void program_discard_build(Program *program);
void program_retain(Program *program);
cl_int program_release(Program *program);
cl_program CL_API_CALL program_from_il(cl_context context, const void *il, size_t size,
                                       cl_int *status);
void program_install(cl_icd_dispatch *table);
