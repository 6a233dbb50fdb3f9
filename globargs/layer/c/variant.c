/* Building a kernel again with a required work-group size, and giving it the same arguments. */
#include "layer.h"

#include <stdio.h>

static size_t kernel_limit(cl_kernel handle, cl_device_id device) {
    size_t limit = SIZE_MAX, required[3] = {0};
    driver.clGetKernelWorkGroupInfo(handle, device, CL_KERNEL_COMPILE_WORK_GROUP_SIZE,
                                    sizeof required, required, NULL);
    if (!required[0])
        driver.clGetKernelWorkGroupInfo(handle, device, CL_KERNEL_WORK_GROUP_SIZE, sizeof limit,
                                        &limit, NULL);
    return limit;
}

bool variant_may_be_needed(const Program *program, cl_kernel handle) {
    for (cl_uint i = 0; i < program->device_count; i++) {
        cl_device_id device = program->devices[i];
        /* rusticl aborts when it is asked about a device that the program was not built for. */
        cl_build_status status = CL_BUILD_NONE;
        driver.clGetProgramBuildInfo(program->ours ? program->lowered : program->handle, device,
                                     CL_PROGRAM_BUILD_STATUS, sizeof status, &status, NULL);
        if (status == CL_BUILD_SUCCESS &&
            kernel_limit(handle, device) < device_number(device, CL_DEVICE_MAX_WORK_GROUP_SIZE) &&
            device_is_rusticl(device))
            return true;
    }
    return false;
}

static bool keep(Kernel *kernel, SettingKind kind, cl_uint index, size_t size, const void *value) {
    Setting **link = &kernel->settings;
    while (*link && ((*link)->index != index ||
                     ((*link)->kind == SET_EXEC_INFO) != (kind == SET_EXEC_INFO)))
        link = &(*link)->next;
    Setting *next = *link ? (*link)->next : NULL;
    Setting *setting = realloc(*link, sizeof *setting + (value ? size : 0));
    if (!setting)
        return false;
    *setting = (Setting){next, kind, index, size, value != NULL};
    if (value)
        memcpy(setting->value, value, size);
    *link = setting;
    return true;
}

cl_int variant_note(cl_kernel handle, cl_int status, SettingKind kind, cl_uint index, size_t size,
                    const void *value) {
    Kernel *kernel = status == CL_SUCCESS ? kernel_find(handle) : NULL;
    if (!kernel || !kernel->may_need_variant)
        return status;
    pthread_mutex_lock(&kernel->lock);
    bool kept = keep(kernel, kind, index, size, value);
    pthread_mutex_unlock(&kernel->lock);
    return kept ? CL_SUCCESS : CL_OUT_OF_HOST_MEMORY;
}

bool variant_copy_settings(Kernel *copy, const Kernel *original) {
    for (const Setting *each = original->settings; each; each = each->next)
        if (!keep(copy, each->kind, each->index, each->size, each->has_value ? each->value : NULL))
            return false;
    return true;
}

static cl_int repeat(const Kernel *kernel, cl_kernel handle, const Setting *setting) {
    const void *value = setting->has_value ? setting->value : NULL;
    switch (setting->kind) {
    case SET_VALUE:
        return driver.clSetKernelArg(handle, setting->index, setting->size, value);
    case SET_SVM:
        return driver.clSetKernelArgSVMPointer(handle, setting->index, *(void *const *)value);
    case SET_DEVICE_POINTER:
        return ((set_device_pointer_fn)context_extension(kernel->program->context,
                                                         "clSetKernelArgDevicePointerEXT"))(
            handle, setting->index, *(const cl_ulong *)value);
    default:
        return driver.clSetKernelExecInfo(handle, setting->index, setting->size, value);
    }
}

/* The driver's own binary, which holds the SPIR-V however the program was made. */
static void put_binary(Buffer *request, cl_program built, cl_device_id device) {
    cl_uint count = 0;
    driver.clGetProgramInfo(built, CL_PROGRAM_NUM_DEVICES, sizeof count, &count, NULL);
    cl_device_id *devices = calloc(count, sizeof *devices);
    size_t *sizes = calloc(count, sizeof *sizes);
    unsigned char **binaries = calloc(count, sizeof *binaries);
    bool complete =
        devices && sizes && binaries &&
        !driver.clGetProgramInfo(built, CL_PROGRAM_DEVICES, count * sizeof *devices, devices, NULL) &&
        !driver.clGetProgramInfo(built, CL_PROGRAM_BINARY_SIZES, count * sizeof *sizes, sizes, NULL);
    for (cl_uint i = 0; complete && i < count; i++)
        complete = (binaries[i] = malloc(sizes[i] + 1));
    complete = complete && !driver.clGetProgramInfo(built, CL_PROGRAM_BINARIES,
                                                    count * sizeof *binaries, binaries, NULL);
    for (cl_uint i = 0; binaries && i < count; i++) {
        if (complete && devices[i] == device)
            put_bytes(request, binaries[i], sizes[i]);
        free(binaries[i]);
    }
    request->failed |= !complete;
    free(devices);
    free(sizes);
    free(binaries);
}

static cl_program build(const Kernel *kernel, cl_device_id device, const size_t size[3]) {
    const Program *program = kernel->program;
    Buffer log = {0};
    Buffer request =
        helper_start_request(CL_PROGRAM_BINARY_TYPE_EXECUTABLE, FOR_VARIANT, 1, &device);
    put_binary(&request, program->ours ? program->lowered : program->handle, device);
    put_text(&request, kernel->name);
    for (int i = 0; i < 3; i++)
        put_number(&request, size[i]);
    append(&request, program->constants.data, program->constants.size);
    Entry *entry = helper_ask(&request, &log);
    cl_program built = NULL;
    cl_int status = CL_BUILD_PROGRAM_FAILURE;
    if (entry && entry->verdict == FOR_LAYER)
        built = driver.clCreateProgramWithIL(program->context, entry->module.data,
                                             entry->module.size, &status);
    if (built && (status = driver.clBuildProgram(built, 1, &device, "", NULL, NULL))) {
        driver.clReleaseProgram(built);
        built = NULL;
    }
    if (!built)
        fprintf(stderr, "globargs: error: cannot build a kernel for %zu work-items (OpenCL error %d)\n",
                size[0] * size[1] * size[2], status);
    entry_free(entry);
    free(request.data);
    free(log.data);
    return built;
}

/* Adds an empty one if there is none. NULL if there is no memory. */
static Variant *find(Variant **list, const char *name, cl_device_id device, const size_t size[3]) {
    for (Variant *each = *list; each; each = each->next)
        if (each->device == device && !memcmp(each->size, size, sizeof each->size) &&
            !strcmp(each->name, name))
            return each;
    Variant *added = malloc(sizeof *added + strlen(name) + 1);
    if (added) {
        *added = (Variant){*list, device, {size[0], size[1], size[2]}, NULL, NULL};
        strcpy(added->name, name);
        *list = added;
    }
    return added;
}

static cl_kernel create(Kernel *kernel, cl_device_id device, const size_t size[3]) {
    Program *program = kernel->program;
    pthread_mutex_lock(&program->lock);
    Variant *shared = find(&program->variants, kernel->name, device, size);
    if (shared && !shared->program)
        shared->program = build(kernel, device, size);
    cl_program built = shared ? shared->program : NULL;
    pthread_mutex_unlock(&program->lock);
    return built ? driver.clCreateKernel(built, kernel->name, NULL) : NULL;
}

cl_kernel variant_for(Kernel *kernel, cl_command_queue queue, cl_uint dimensions,
                      const size_t *local) {
    size_t size[3] = {1, 1, 1};
    cl_device_id device;
    if (!kernel->may_need_variant || !local || dimensions > 3 ||
        driver.clGetCommandQueueInfo(queue, CL_QUEUE_DEVICE, sizeof device, &device, NULL))
        return NULL;
    memcpy(size, local, dimensions * sizeof *size);
    size_t items = size[0] * size[1] * size[2];
    if (items <= kernel_limit(kernel->handle, device) ||
        items > device_number(device, CL_DEVICE_MAX_WORK_GROUP_SIZE))
        return NULL;
    Variant *own = find(&kernel->variants, "", device, size);
    if (own && !own->kernel)
        own->kernel = create(kernel, device, size);
    if (!own || !own->kernel)
        return NULL;
    cl_int status = CL_SUCCESS;
    for (const Setting *each = kernel->settings; each && !status; each = each->next)
        status = repeat(kernel, own->kernel, each);
    if (status == CL_SUCCESS && kernel->bound)
        status = launch_bind_handle(kernel, own->kernel, kernel->bound);
    return status == CL_SUCCESS ? own->kernel : NULL;
}

void variants_free(Variant *list) {
    for (Variant *next; list; list = next) {
        next = list->next;
        if (list->kernel)
            driver.clReleaseKernel(list->kernel);
        if (list->program)
            driver.clReleaseProgram(list->program);
        free(list);
    }
}
