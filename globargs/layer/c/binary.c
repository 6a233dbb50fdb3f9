#include "binary.h"
#include "device.h"

static bool has_binary(const Program *program, cl_uint index) {
    return program->entry &&
           (program->origin == FROM_BINARY || program->targets[index].status == CL_BUILD_SUCCESS);
}

static cl_int get_sizes(const Program *program, size_t *sizes) {
    size_t room = program->device_count * sizeof *sizes;
    cl_int status = CL_SUCCESS;
    if (!program->ours)
        status =
            driver.clGetProgramInfo(program->handle, CL_PROGRAM_BINARY_SIZES, room, sizes, NULL);
    for (cl_uint i = 0; i < program->device_count; i++)
        if (program->ours ? has_binary(program, i) : sizes[i] > 0)
            sizes[i] += program->entry->whole.size;
    return status;
}

static cl_int get_binaries(const Program *program, const size_t *sizes, unsigned char **out) {
    unsigned char **rest = calloc(program->device_count, sizeof *rest);
    if (!rest)
        return CL_OUT_OF_HOST_MEMORY;
    for (cl_uint i = 0; i < program->device_count; i++)
        if (sizes[i] && out[i])
            rest[i] = mempcpy(out[i], program->entry->whole.data, program->entry->whole.size);
    cl_int status = CL_SUCCESS;
    if (!program->ours)
        status = driver.clGetProgramInfo(program->handle, CL_PROGRAM_BINARIES,
                                         program->device_count * sizeof *rest, rest, NULL);
    free(rest);
    return status;
}

cl_int binary_query(Program *program, cl_program_info name, size_t room, void *out,
                    size_t *size_out) {
    if (!program->ours && !(program->entry && program->entry->module.size))
        return driver.clGetProgramInfo(program->handle, name, room, out, size_out);
    size_t *sizes = calloc(program->device_count, sizeof *sizes);
    cl_int status = sizes ? get_sizes(program, sizes) : CL_OUT_OF_HOST_MEMORY;
    if (status == CL_SUCCESS && name == CL_PROGRAM_BINARY_SIZES) {
        status = answer(sizes, program->device_count * sizeof *sizes, room, out, size_out);
    } else if (status == CL_SUCCESS) {
        size_t size = program->device_count * sizeof(unsigned char *);
        if (out)
            status = room < size ? CL_INVALID_VALUE : get_binaries(program, sizes, out);
        if (size_out)
            *size_out = size;
    }
    free(sizes);
    return status;
}

static bool suits(const Entry *entry, cl_device_id device) {
    return entry->verdict != REFUSED && entry->module.size &&
           entry->pointer_size == device_pointer_size(device) &&
           (!entry->allocation_count || device_has_memory(device, entry->memory));
}

/* The entry that every device's binary starts with, or NULL. */
static Entry *common_entry(cl_uint count, const cl_device_id *devices, const size_t *sizes,
                           const unsigned char **binaries, cl_int *statuses, cl_int *status) {
    Entry *common = NULL;
    *status = CL_SUCCESS;
    for (cl_uint i = 0; i < count; i++) {
        bool given = sizes[i] && binaries[i];
        Entry *entry = given ? entry_read((Span){binaries[i], sizes[i]}) : NULL;
        cl_int own = given ? CL_INVALID_BINARY : CL_INVALID_VALUE;
        if (entry && suits(entry, devices[i]) && (!common || entries_agree(common, entry)))
            own = CL_SUCCESS;
        if (own == CL_SUCCESS && !common)
            common = entry;
        else
            entry_free(entry);
        if (statuses)
            statuses[i] = own;
        if (own != CL_SUCCESS)
            *status = own;
    }
    if (*status == CL_SUCCESS)
        return common;
    entry_free(common);
    return NULL;
}

static Program *load_in_driver(cl_context context, cl_uint count, const cl_device_id *devices,
                               const size_t *sizes, const unsigned char **binaries, size_t skipped,
                               cl_int *statuses, cl_int *status) {
    size_t *rest_sizes = calloc(count, sizeof *rest_sizes);
    const unsigned char **rest = calloc(count, sizeof *rest);
    cl_program handle = NULL;
    *status = CL_OUT_OF_HOST_MEMORY;
    if (rest_sizes && rest) {
        for (cl_uint i = 0; i < count; i++) {
            rest_sizes[i] = sizes[i] - skipped;
            rest[i] = binaries[i] + skipped;
        }
        handle = driver.clCreateProgramWithBinary(context, count, devices, rest_sizes, rest,
                                                  statuses, status);
    }
    free(rest_sizes);
    free(rest);
    Program *program = handle ? program_adopt(handle, context, FROM_BINARY, count, devices) : NULL;
    if (handle && !program)
        *status = CL_OUT_OF_HOST_MEMORY;
    return program;
}

static cl_program CL_API_CALL from_binary(cl_context context, cl_uint count,
                                          const cl_device_id *devices, const size_t *sizes,
                                          const unsigned char **binaries, cl_int *statuses,
                                          cl_int *status_out) {
    bool any_is_ours = false;
    for (cl_uint i = 0; devices && sizes && binaries && i < count; i++)
        any_is_ours |= entry_has_magic((Span){binaries[i], sizes[i]});
    if (!any_is_ours) {
        cl_program handle = driver.clCreateProgramWithBinary(context, count, devices, sizes,
                                                             binaries, statuses, status_out);
        if (!handle || !context_is_served(context))
            return handle;
        /* A program's own cache may hold what it built without the layer, unrepaired. */
        Buffer input = {0};
        append(&input, binaries[0], sizes[0]);
        return program_with_input(program_adopt(handle, context, FROM_BINARY, count, devices),
                                  input, status_out);
    }
    cl_int status;
    Entry *entry = common_entry(count, devices, sizes, binaries, statuses, &status);
    if (!entry)
        return created(NULL, status, status_out);
    Program *program = entry->verdict == FOR_LAYER
                           ? program_invent(context, FROM_BINARY, count, devices, &status)
                           : load_in_driver(context, count, devices, sizes, binaries,
                                            entry->whole.size, statuses, &status);
    if (!program) {
        entry_free(entry);
        return created(NULL, status, status_out);
    }
    program->entry = entry;
    return created(program->handle, CL_SUCCESS, status_out);
}

void binary_install(cl_icd_dispatch *table) { table->clCreateProgramWithBinary = from_binary; }
