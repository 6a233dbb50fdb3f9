#include "kernel.h"
#include "binding.h"
#include "device.h"

static size_t plain_limit(const Program *program, cl_kernel handle) {
    size_t least = SIZE_MAX;
    for (cl_uint i = 0; i < program->device_count; i++) {
        cl_device_id device = program->devices[i];
        size_t limit =
            program_is_built_for(program, device) ? variant_limit(handle, device) : least;
        if (limit < least && limit < device_number(device, CL_DEVICE_MAX_WORK_GROUP_SIZE) &&
            device_is_rusticl(device))
            least = limit;
    }
    return least;
}

static cl_int identify(Kernel *kernel) {
    size_t size = 0;
    cl_uint all = 0;
    driver.clGetKernelInfo(kernel->handle, CL_KERNEL_FUNCTION_NAME, 0, NULL, &size);
    char *name = kernel->name = calloc(size + 1, 1);
    if (!name)
        return CL_OUT_OF_HOST_MEMORY;
    cl_int status =
        driver.clGetKernelInfo(kernel->handle, CL_KERNEL_FUNCTION_NAME, size, name, NULL);
    if (status == CL_SUCCESS)
        status = driver.clGetKernelInfo(kernel->handle, CL_KERNEL_NUM_ARGS, sizeof all, &all, NULL);
    if (kernel->program->ours)
        kernel->signature = entry_signature(kernel->program->entry, name);
    kernel->plain_limit = plain_limit(kernel->program, kernel->handle);
    cl_uint implicit = kernel->signature ? kernel->signature->count : 0;
    kernel->own_arguments = all - implicit;
    if (!(kernel->pointers = calloc(all + 1, sizeof *kernel->pointers)))
        return CL_OUT_OF_HOST_MEMORY;
    return status == CL_SUCCESS && implicit > all ? CL_INVALID_KERNEL_DEFINITION : status;
}

static void free_kernel(Kernel *kernel) {
    pthread_mutex_destroy(&kernel->lock);
    variants_free(kernel->variants);
    for (Setting *each = kernel->settings, *next; each; each = next) {
        next = each->next;
        free(each);
    }
    for (List which = 0; which < LIST_COUNT; which++)
        free(kernel->lists[which].data);
    free(kernel->pointers);
    free(kernel->name);
    free(kernel);
}

static bool inherit(Kernel *clone, const Kernel *original) {
    memcpy(clone->pointers, original->pointers, clone->own_arguments * sizeof *clone->pointers);
    clone->indirect_kinds = original->indirect_kinds;
    for (List which = 0; which < LIST_COUNT; which++) {
        append(&clone->lists[which], original->lists[which].data, original->lists[which].size);
        if (clone->lists[which].failed)
            return false;
    }
    return replay_copy(&clone->settings, original->settings);
}

/* Records and binds a kernel, which may be a clone. The caller holds the program's lock. */
static cl_int adopt(Program *program, cl_kernel handle, const Kernel *original) {
    Kernel *kernel = malloc(sizeof *kernel);
    if (!kernel)
        return CL_OUT_OF_HOST_MEMORY;
    *kernel = (Kernel){.references = 1, .handle = handle, .program = program};
    pthread_mutex_init(&kernel->lock, NULL);
    cl_int status = identify(kernel);
    if (status == CL_SUCCESS && original && !inherit(kernel, original))
        status = CL_OUT_OF_HOST_MEMORY;
    if (status == CL_SUCCESS && program->ours) {
        const Target *target = program->targets;
        while (!target->storage) /* There is a lowered program only if some device has storage. */
            target++;
        status = bind_storage(kernel, target->storage);
    }
    if (status != CL_SUCCESS) {
        free_kernel(kernel);
        return status;
    }
    program->kernel_count++;
    program_retain(program);
    registry_add(&kernels, &kernel->record, handle);
    return CL_SUCCESS;
}

static cl_int CL_API_CALL retain_kernel(cl_kernel handle) {
    Kernel *kernel = kernel_find(handle);
    if (kernel)
        kernel->references++;
    return driver.clRetainKernel(handle);
}

static cl_int CL_API_CALL release_kernel(cl_kernel handle) {
    Kernel *kernel = kernel_find(handle);
    if (!kernel || --kernel->references)
        return driver.clReleaseKernel(handle);
    Program *program = kernel->program;
    registry_remove(&kernels, &kernel->record);
    free_kernel(kernel);
    cl_int status = driver.clReleaseKernel(handle);
    pthread_mutex_lock(&program->lock);
    program->kernel_count--;
    pthread_mutex_unlock(&program->lock);
    program_release(program);
    return status;
}

/* Unlocks the program. */
static cl_kernel finish_creating(Program *program, cl_kernel handle, const Kernel *original,
                                 cl_int status, cl_int *status_out) {
    if (handle && (status = adopt(program, handle, original)) != CL_SUCCESS) {
        driver.clReleaseKernel(handle);
        handle = NULL;
    }
    pthread_mutex_unlock(&program->lock);
    return created(handle, status, status_out);
}

static cl_kernel CL_API_CALL create_kernel(cl_program handle, const char *name,
                                           cl_int *status_out) {
    Program *program = program_find(handle);
    if (!program)
        return driver.clCreateKernel(handle, name, status_out);
    cl_int status = CL_INVALID_PROGRAM_EXECUTABLE;
    pthread_mutex_lock(&program->lock);
    cl_program built = program_built(program);
    cl_kernel made = built ? driver.clCreateKernel(built, name, &status) : NULL;
    return finish_creating(program, made, NULL, status, status_out);
}

static cl_kernel CL_API_CALL clone_kernel(cl_kernel handle, cl_int *status_out) {
    Kernel *original = kernel_find(handle);
    if (!original)
        return driver.clCloneKernel(handle, status_out);
    cl_int status;
    pthread_mutex_lock(&original->lock);
    pthread_mutex_lock(&original->program->lock);
    cl_kernel made = driver.clCloneKernel(handle, &status);
    made = finish_creating(original->program, made, original, status, status_out);
    pthread_mutex_unlock(&original->lock);
    return made;
}

static cl_int CL_API_CALL create_all(cl_program handle, cl_uint room, cl_kernel *out,
                                     cl_uint *count_out) {
    Program *program = program_find(handle);
    if (!program)
        return driver.clCreateKernelsInProgram(handle, room, out, count_out);
    cl_uint count = 0;
    cl_int status = CL_INVALID_PROGRAM_EXECUTABLE;
    pthread_mutex_lock(&program->lock);
    if (program_built(program))
        status = driver.clCreateKernelsInProgram(program_built(program), room, out, &count);
    cl_uint made = status == CL_SUCCESS && out ? count : 0;
    for (cl_uint i = 0; status == CL_SUCCESS && i < made; i++)
        status = adopt(program, out[i], NULL);
    pthread_mutex_unlock(&program->lock);
    for (cl_uint i = 0; status != CL_SUCCESS && i < made; i++)
        release_kernel(out[i]);
    if (status == CL_SUCCESS && count_out)
        *count_out = count;
    return status;
}

static cl_int CL_API_CALL query_kernel(cl_kernel handle, cl_kernel_info name, size_t room,
                                       void *out, size_t *size_out) {
    const Kernel *kernel = kernel_find(handle);
    if (kernel && name == CL_KERNEL_NUM_ARGS)
        return answer(&kernel->own_arguments, sizeof(cl_uint), room, out, size_out);
    if (kernel && name == CL_KERNEL_PROGRAM)
        return answer(&kernel->program->handle, sizeof(cl_program), room, out, size_out);
    if (kernel && kernel->signature && name == CL_KERNEL_ATTRIBUTES) {
        const char *text =
            kernel->program->origin == FROM_SOURCE ? kernel->signature->attributes : "";
        return answer(text, strlen(text) + 1, room, out, size_out);
    }
    return driver.clGetKernelInfo(handle, name, room, out, size_out);
}

static cl_int CL_API_CALL query_argument(cl_kernel handle, cl_uint index, cl_kernel_arg_info name,
                                         size_t room, void *out, size_t *size_out) {
    return kernel_hides(handle, index)
               ? CL_INVALID_ARG_INDEX
               : driver.clGetKernelArgInfo(handle, index, name, room, out, size_out);
}

static cl_int CL_API_CALL set_argument(cl_kernel handle, cl_uint index, size_t size,
                                       const void *value) {
    if (kernel_hides(handle, index))
        return CL_INVALID_ARG_INDEX;
    cl_int status = driver.clSetKernelArg(handle, index, size, value);
    return binding_note(handle, status, SET_VALUE, index, size, value);
}

void kernel_install(cl_icd_dispatch *table) {
    table->clCreateKernel = create_kernel;
    table->clCreateKernelsInProgram = create_all;
    table->clCloneKernel = clone_kernel;
    table->clRetainKernel = retain_kernel;
    table->clReleaseKernel = release_kernel;
    table->clGetKernelInfo = query_kernel;
    table->clGetKernelArgInfo = query_argument;
    table->clSetKernelExecInfo = binding_set_exec_info;
    table->clSetKernelArg = set_argument;
    table->clSetKernelArgSVMPointer = binding_set_pointer;
}
