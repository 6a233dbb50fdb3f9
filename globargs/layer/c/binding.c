#include "binding.h"

Registry kernels = {.lock = PTHREAD_RWLOCK_INITIALIZER};

Kernel *kernel_find(cl_kernel handle) { return registry_find(&kernels, handle); }

bool kernel_hides(cl_kernel handle, cl_uint index) {
    const Kernel *kernel = kernel_find(handle);
    return kernel && kernel->signature && index >= kernel->own_arguments;
}

cl_int binding_note(cl_kernel handle, cl_int status, SettingKind kind, cl_uint index, size_t size,
                    const void *value) {
    Kernel *kernel = status == CL_SUCCESS ? kernel_find(handle) : NULL;
    if (!kernel || !kernel->may_need_variant)
        return status;
    pthread_mutex_lock(&kernel->lock);
    bool kept = replay_keep(&kernel->settings, kind, index, size, value);
    pthread_mutex_unlock(&kernel->lock);
    return kept ? CL_SUCCESS : CL_OUT_OF_HOST_MEMORY;
}

/* Whether `name` is the list of indirectly used memory that our storage belongs in. */
static bool is_our_list(const Entry *entry, cl_kernel_exec_info name) {
    if (!entry->stable_addresses || !entry->allocation_count)
        return false;
    if (entry->memory == SVM)
        return name == CL_KERNEL_EXEC_INFO_SVM_PTRS || name == CL_KERNEL_EXEC_INFO_SVM_PTRS_ARM;
    return name == KERNEL_EXEC_INFO_DEVICE_PTRS;
}

static cl_kernel_exec_info list_name(const Entry *entry) {
    return entry->memory == SVM ? CL_KERNEL_EXEC_INFO_SVM_PTRS : KERNEL_EXEC_INFO_DEVICE_PTRS;
}

/* Each call replaces the driver's list, so it always gets the application's and ours together. */
static cl_int declare(const Kernel *kernel, cl_kernel handle, const Storage *storage,
                      const Buffer *listed) {
    Buffer list = {0};
    append(&list, listed->data, listed->size);
    for (const Block *block = storage->blocks; block < storage->blocks + storage->count; block++) {
        cl_ulong start = block->address - block->padding;
        if (block->svm)
            append(&list, &block->svm, sizeof block->svm);
        else
            append(&list, &start, sizeof start);
    }
    cl_kernel_exec_info name = list_name(kernel->program->entry);
    cl_int status = list.failed || listed->failed
                        ? CL_OUT_OF_HOST_MEMORY
                        : driver.clSetKernelExecInfo(handle, name, list.size, list.data);
    free(list.data);
    return status;
}

cl_int bind_handle(const Kernel *kernel, cl_kernel handle, const Storage *storage) {
    cl_int status = CL_SUCCESS;
    Reader places = {.rest = kernel->signature ? kernel->signature->places : (Span){0}};
    for (cl_uint index = kernel->own_arguments; status == CL_SUCCESS && places.rest.size; index++) {
        const Block *block = &storage->blocks[take_number(&places)];
        cl_ulong address = block->address + take_number(&places);
        if (block->svm)
            status =
                driver.clSetKernelArgSVMPointer(handle, index, (void *)(uintptr_t)address);
        else if (storage->set_device_pointer)
            status = storage->set_device_pointer(handle, index, address);
        else
            status = driver.clSetKernelArg(handle, index, sizeof(cl_mem), &block->buffer);
    }
    const Entry *entry = kernel->program->entry;
    if (status == CL_SUCCESS && is_our_list(entry, list_name(entry)))
        status = declare(kernel, handle, storage, &kernel->listed);
    return status;
}

cl_int bind_storage(Kernel *kernel, Storage *storage) {
    cl_int status = bind_handle(kernel, kernel->handle, storage);
    kernel->bound = status == CL_SUCCESS ? storage : NULL;
    return status;
}

cl_int CL_API_CALL binding_set_exec_info(cl_kernel handle, cl_kernel_exec_info name, size_t size,
                                        const void *value) {
    Kernel *kernel = kernel_find(handle);
    if (!kernel || !kernel->program->ours || !is_our_list(kernel->program->entry, name))
        return binding_note(handle, driver.clSetKernelExecInfo(handle, name, size, value),
                            SET_EXEC_INFO, name, size, value);
    size_t item_size = name == KERNEL_EXEC_INFO_DEVICE_PTRS ? sizeof(cl_ulong) : sizeof(void *);
    if ((size && !value) || size % item_size)
        return CL_INVALID_VALUE;
    Buffer listed = {0};
    append(&listed, value, size);
    pthread_mutex_lock(&kernel->lock);
    cl_int status =
        kernel->bound ? declare(kernel, handle, kernel->bound, &listed) : CL_OUT_OF_RESOURCES;
    free(status == CL_SUCCESS ? kernel->listed.data : listed.data);
    if (status == CL_SUCCESS)
        kernel->listed = listed;
    pthread_mutex_unlock(&kernel->lock);
    return status;
}
