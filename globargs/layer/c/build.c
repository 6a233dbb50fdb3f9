#include "build.h"
#include "device.h"
#include "executable.h"
#include "query.h"

typedef void(CL_CALLBACK *Notify)(cl_program, void *);

/* The arguments that the three calls share. */
typedef struct {
    cl_uint count;
    const cl_device_id *devices;
    const char *options;
    Notify notify;
    void *user_data;
} Job;

typedef struct {
    cl_uint count;
    const cl_program *programs;
    const char **names;
} Headers;

static bool is_well_formed(const Job *job) {
    return !job->count == !job->devices && (job->notify || !job->user_data);
}

static cl_int complete(Job *job, const Program *program) {
    if (!is_well_formed(job))
        return CL_INVALID_VALUE;
    if (!job->count) {
        job->count = program->device_count;
        job->devices = program->devices;
    }
    if (!job->options)
        job->options = "";
    for (cl_uint i = 0; i < job->count; i++)
        if (!program_target(program, job->devices[i]))
            return CL_INVALID_DEVICE;
    return CL_SUCCESS;
}

/* For all of its devices, so that those built one call at a time get the same module. */
static Buffer start_request(const Program *program, cl_program_binary_type wanted, Origin origin) {
    return helper_start_request(wanted, origin, program->device_count, program->devices);
}

/* Consumes `request`. */
static Entry *ask(Program *program, Buffer request) {
    Entry *entry = helper_ask(&request, &program->log);
    free(request.data);
    return entry;
}

static Entry *ask_about_input(Program *program, const Job *job, cl_program_binary_type wanted,
                              const Headers *headers) {
    Buffer request = start_request(program, wanted, program->origin);
    put_bytes(&request, program->input.data, program->input.size);
    if (program->origin == FROM_IL) {
        put_number(&request, program->is_withheld);
        append(&request, program->constants.data, program->constants.size);
        return ask(program, request);
    }
    put_text(&request, job->options);
    for (cl_uint i = 0; i < headers->count; i++) {
        const Program *header = program_find(headers->programs[i]);
        put_text(&request, headers->names[i]);
        put_bytes(&request, header->input.data, header->input.size);
    }
    return ask(program, request);
}

static void put_object(Buffer *request, const Entry *entry) {
    put_number(request, entry && entry->verdict == FOR_LAYER);
    put_bytes(request, entry ? entry->module.data : NULL, entry ? entry->module.size : 0);
}

static Entry *ask_about_executable(Program *program, bool is_ours, Span code) {
    Buffer request = start_request(program, CL_PROGRAM_BINARY_TYPE_EXECUTABLE, FROM_BINARY);
    put_number(&request, is_ours);
    put_bytes(&request, code.data, code.size);
    return ask(program, request);
}

/* A program's own cache outlasts an upgrade of ours, so what is stale is repaired afresh. */
static Entry *renew(Program *program, const Entry *entry) {
    if (!helper_made(entry) && (entry->original.size || !entry->allocation_count))
        return ask_about_executable(program, true,
                                    entry->original.size ? entry->original : entry->module);
    if (!helper_made(entry))
        fputs("globargs: warning: this program binary is from an earlier globargs, and lacks newer "
              "repairs; delete the program's own cache, such as ~/.cache/chipStar or "
              "~/.cache/pyopencl\n",
              stderr);
    return entry_copy(entry);
}

static Entry *ask_about_binary(Program *program) {
    if (program->input.size)
        return ask_about_executable(program, false,
                                    (Span){program->input.data, program->input.size});
    if (program->entry->type == CL_PROGRAM_BINARY_TYPE_EXECUTABLE)
        return renew(program, program->entry);
    Buffer request = start_request(program, CL_PROGRAM_BINARY_TYPE_EXECUTABLE, FROM_LINK);
    put_object(&request, program->entry);
    return ask(program, request);
}

/* Makes `entry`, which may be NULL, the program's. Afterwards `ours` says who builds it. */
static cl_int settle(Program *program, const Job *job, Entry *entry) {
    program_discard_derived(program);
    /* Devices may be built one call at a time. Those done already stay, if the code is the same. */
    if (!entries_agree(entry, program->entry))
        program_discard_build(program);
    if (entry)
        program_say(program, entry->log);
    bool usable = entry && entry->verdict != REFUSED;
    /* After a failure a binary is still there to be built again. */
    if (usable || program->origin != FROM_BINARY) {
        entry_free(program->entry);
        program->entry = entry;
    } else {
        entry_free(entry);
    }
    program->ours = !usable || entry->verdict == FOR_LAYER;
    if (!program->ours)
        return CL_SUCCESS;

    free(program->options);
    program->options = strdup(job->options);
    cl_int status = usable ? CL_SUCCESS : CL_BUILD_PROGRAM_FAILURE;
    if (usable && entry->type == CL_PROGRAM_BINARY_TYPE_EXECUTABLE)
        status = executable_make(program, job->count, job->devices, job->options);
    /* rusticl aborts when it is asked for a kernel of a program that it failed to build. */
    if (status != CL_SUCCESS)
        program_discard_build(program);
    for (cl_uint i = 0; i < job->count; i++)
        program_target(program, job->devices[i])->status =
            status == CL_SUCCESS ? CL_BUILD_SUCCESS : CL_BUILD_ERROR;
    return status;
}

static bool is_for_served_device(const Job *job) {
    for (cl_uint i = 0; i < job->count; i++)
        if (device_is_served(job->devices[i]))
            return true;
    return false;
}

/* Returns false if the driver is to do the job. Without headers, the job is a whole build. */
static bool attempt(Program *program, Job job, const Headers *headers, cl_int *status) {
    if ((*status = complete(&job, program)) != CL_SUCCESS)
        return true;
    bool has_input = program->origin == FROM_SOURCE || program->origin == FROM_IL;
    pthread_mutex_lock(&program->lock);
    bool started = false, handled = true;
    if (!has_input && !program->ours && (headers || !program->input.size)) {
        handled = false;
    } else if (program->kernel_count || program->origin == FROM_LINK || (headers && !has_input)) {
        *status = CL_INVALID_OPERATION;
    } else if (!program->ours && !is_for_served_device(&job)) {
        handled = false;
    } else {
        free(program->log.data);
        program->log = (Buffer){0};
        cl_program_binary_type wanted =
            headers ? CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT : CL_PROGRAM_BINARY_TYPE_EXECUTABLE;
        Entry *entry =
            has_input ? ask_about_input(program, &job, wanted, headers ? headers : &(Headers){0})
                      : ask_about_binary(program);
        *status = settle(program, &job, entry);
        started = handled = program->ours;
    }
    pthread_mutex_unlock(&program->lock);
    if (started && job.notify)
        job.notify(program->handle, job.user_data);
    return handled;
}

static cl_int CL_API_CALL build(cl_program handle, cl_uint count, const cl_device_id *devices,
                                const char *options, Notify notify, void *user_data) {
    Program *program = program_find(handle);
    cl_int status;
    if (program &&
        attempt(program, (Job){count, devices, options, notify, user_data}, NULL, &status))
        return status;
    return driver.clBuildProgram(handle, count, devices, options, notify, user_data);
}

static cl_int check_headers(const Headers *headers) {
    if (!headers->count != !headers->programs || !headers->count != !headers->names)
        return CL_INVALID_VALUE;
    for (cl_uint i = 0; i < headers->count; i++) {
        const Program *header = program_find(headers->programs[i]);
        if (!headers->names[i])
            return CL_INVALID_VALUE;
        if (!header || header->origin != FROM_SOURCE)
            return header ? CL_INVALID_OPERATION : CL_INVALID_PROGRAM;
    }
    return CL_SUCCESS;
}

static cl_int CL_API_CALL compile(cl_program handle, cl_uint count, const cl_device_id *devices,
                                  const char *options, cl_uint header_count,
                                  const cl_program *header_programs, const char **header_names,
                                  Notify notify, void *user_data) {
    Program *program = program_find(handle);
    Headers headers = {header_count, header_programs, header_names};
    cl_int status =
        program && program->origin == FROM_SOURCE ? check_headers(&headers) : CL_SUCCESS;
    if (status != CL_SUCCESS)
        return status;
    Job job = {count, devices, options, notify, user_data};
    if (!program || !attempt(program, job, &headers, &status))
        return driver.clCompileProgram(handle, count, devices, options, header_count,
                                       header_programs, header_names, notify, user_data);
    if (status == CL_BUILD_PROGRAM_FAILURE)
        return CL_COMPILE_PROGRAM_FAILURE;
    return status;
}

static bool any_is_ours(cl_uint count, const cl_program *inputs) {
    bool ours = false;
    for (cl_uint i = 0; i < count && !ours; i++) {
        Program *input = program_find(inputs[i]);
        if (input) {
            pthread_mutex_lock(&input->lock);
            ours = input->ours;
            pthread_mutex_unlock(&input->lock);
        }
    }
    return ours;
}

static cl_int put_objects(Buffer *request, cl_device_id device, cl_uint count,
                          const cl_program *inputs) {
    for (cl_uint i = 0; i < count; i++) {
        cl_program_binary_type type = CL_PROGRAM_BINARY_TYPE_NONE;
        cl_int status =
            query_build(inputs[i], device, CL_PROGRAM_BINARY_TYPE, sizeof type, &type, NULL);
        if (status != CL_SUCCESS)
            return status;
        if (type != CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT &&
            type != CL_PROGRAM_BINARY_TYPE_LIBRARY)
            return CL_INVALID_OPERATION;
        Program *input = program_find(inputs[i]);
        if (input)
            pthread_mutex_lock(&input->lock);
        put_object(request, input ? input->entry : NULL);
        if (input)
            pthread_mutex_unlock(&input->lock);
    }
    return CL_SUCCESS;
}

/* Gives `program` the result of the link. A status of CL_BUILD_PROGRAM_FAILURE leaves it a log. */
static cl_int link_into(Program *program, Job job, cl_program_binary_type wanted, cl_uint count,
                        const cl_program *inputs) {
    cl_int status = complete(&job, program);
    if (status != CL_SUCCESS)
        return status;
    Buffer request = helper_start_request(wanted, FROM_LINK, job.count, job.devices);
    status = put_objects(&request, job.devices[0], count, inputs);
    if (status == CL_SUCCESS)
        return settle(program, &job, ask(program, request));
    free(request.data);
    return status;
}

/* The driver links it. `ours` has the helper's answer, which a later link or launch may need. */
static cl_program link_in_driver(Program *ours, Job job, cl_uint count, const cl_program *inputs,
                                 cl_int *status) {
    cl_program handle = driver.clLinkProgram(ours->context, job.count, job.devices, job.options,
                                             count, inputs, NULL, NULL, status);
    Program *program =
        handle ? program_adopt(handle, ours->context, FROM_LINK, job.count, job.devices) : NULL;
    if (program) {
        program->entry = ours->entry;
        ours->entry = NULL;
    }
    program_release(ours);
    if (handle && !program)
        return created(NULL, CL_OUT_OF_HOST_MEMORY, status);
    if (handle && job.notify)
        job.notify(handle, job.user_data);
    return handle;
}

static cl_program CL_API_CALL link_program(cl_context context, cl_uint device_count,
                                           const cl_device_id *devices, const char *options,
                                           cl_uint count, const cl_program *inputs, Notify notify,
                                           void *user_data, cl_int *status_out) {
    Job job = {device_count, devices, options, notify, user_data};
    if (!inputs || !count || !is_well_formed(&job) || !context_is_served(context))
        return driver.clLinkProgram(context, device_count, devices, options, count, inputs, notify,
                                    user_data, status_out);
    cl_int status;
    Program *program = program_invent(context, FROM_LINK, device_count, devices, &status);
    if (!program)
        return created(NULL, status, status_out);
    bool is_library = options && strstr(options, "-create-library");
    status =
        link_into(program, job,
                  is_library ? CL_PROGRAM_BINARY_TYPE_LIBRARY : CL_PROGRAM_BINARY_TYPE_EXECUTABLE,
                  count, inputs);
    bool is_misused = status != CL_SUCCESS && status != CL_BUILD_PROGRAM_FAILURE;
    if (!program->ours || (is_misused && !any_is_ours(count, inputs)))
        return link_in_driver(program, job, count, inputs, status_out);
    if (is_misused) {
        program_release(program);
        return created(NULL,
                       status == CL_INVALID_BUILD_OPTIONS ? CL_INVALID_LINKER_OPTIONS : status,
                       status_out);
    }
    cl_program handle = program->handle;
    if (notify)
        notify(handle, user_data);
    return created(handle, status == CL_SUCCESS ? status : CL_LINK_PROGRAM_FAILURE, status_out);
}

void build_install(cl_icd_dispatch *table) {
    table->clBuildProgram = build;
    table->clCompileProgram = compile;
    table->clLinkProgram = link_program;
}
