#include "binding.h"
#include "device.h"

Registry kernels = {.lock = PTHREAD_RWLOCK_INITIALIZER};

Kernel *kernel_find(cl_kernel handle) { return registry_find(&kernels, handle); }

bool kernel_hides(cl_kernel handle, cl_uint index) {
    const Kernel *kernel = kernel_find(handle);
    return kernel && kernel->signature && index >= kernel->own_arguments;
}

cl_int binding_note(cl_kernel handle, cl_int status, SettingKind kind, cl_uint index, size_t size,
                    const void *value) {
    Kernel *kernel = status == CL_SUCCESS ? kernel_find(handle) : NULL;
    if (kernel && kind != SET_EXEC_INFO && index < kernel->own_arguments)
        kernel->pointers[index] = kind == SET_SVM ? *(const void *const *)value : NULL;
    if (!kernel || kernel->plain_limit == SIZE_MAX)
        return status;
    pthread_mutex_lock(&kernel->lock);
    bool kept = replay_keep(&kernel->settings, kind, index, size, value);
    pthread_mutex_unlock(&kernel->lock);
    return kept ? CL_SUCCESS : CL_OUT_OF_HOST_MEMORY;
}

cl_int CL_API_CALL binding_set_pointer(cl_kernel handle, cl_uint index, const void *pointer) {
    if (kernel_hides(handle, index))
        return CL_INVALID_ARG_INDEX;
    cl_int status = driver.clSetKernelArgSVMPointer(handle, index, pointer);
    return binding_note(handle, status, SET_SVM, index, sizeof pointer, &pointer);
}

static Buffer gather(const Kernel *kernel, const Storage *storage, List which) {
    Buffer list = {0};
    append(&list, kernel->lists[which].data, kernel->lists[which].size);
    if (which == SVM_LIST)
        append(&list, kernel->lists[REACHED_LIST].data, kernel->lists[REACHED_LIST].size);
    size_t count = storage && kernel->program->entry->stable_addresses ? storage->count : 0;
    for (size_t i = 0; i < count; i++) {
        const Block *block = &storage->blocks[i];
        cl_ulong start = block->address - block->padding;
        if (block->svm && which == SVM_LIST)
            append(&list, &block->svm, sizeof block->svm);
        if (!block->svm && which == ADDRESS_LIST)
            append(&list, &start, sizeof start);
    }
    return list;
}

/* Each call replaces the driver's list, so it always gets the application's and ours together. */
static cl_int declare(const Kernel *kernel, cl_kernel handle, const Storage *storage, List which,
                      bool even_if_empty) {
    Buffer list = gather(kernel, storage, which);
    cl_kernel_exec_info name =
        which == SVM_LIST ? CL_KERNEL_EXEC_INFO_SVM_PTRS : KERNEL_EXEC_INFO_DEVICE_PTRS;
    cl_int status = list.failed ? CL_OUT_OF_HOST_MEMORY : CL_SUCCESS;
    if (status == CL_SUCCESS && (list.size || even_if_empty))
        status = driver.clSetKernelExecInfo(handle, name, list.size,
                                            list.size || which != SVM_LIST ? list.data : NULL);
    free(list.data);
    return status;
}

/* Consumes `list`. */
static cl_int set_list(Kernel *kernel, List which, Buffer list) {
    Buffer old = kernel->lists[which];
    kernel->lists[which] = list;
    cl_int status = list.failed ? CL_OUT_OF_HOST_MEMORY : CL_SUCCESS;
    if (status == CL_SUCCESS && which != USM_LIST)
        status = declare(kernel, kernel->handle, kernel->bound,
                         which == ADDRESS_LIST ? which : SVM_LIST, true);
    if (status != CL_SUCCESS)
        kernel->lists[which] = old;
    free(status == CL_SUCCESS ? old.data : list.data);
    return status;
}

cl_int binding_set_reached(Kernel *kernel, Buffer bases) {
    const Buffer *old = &kernel->lists[REACHED_LIST];
    if (bases.failed || bases.size != old->size ||
        (bases.size && memcmp(bases.data, old->data, bases.size)))
        return set_list(kernel, REACHED_LIST, bases);
    free(bases.data);
    return CL_SUCCESS;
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
    for (List which = SVM_LIST; status == CL_SUCCESS && which <= ADDRESS_LIST; which++)
        status = declare(kernel, handle, storage, which, false);
    return status;
}

cl_int bind_storage(Kernel *kernel, Storage *storage) {
    cl_int status = bind_handle(kernel, kernel->handle, storage);
    kernel->bound = status == CL_SUCCESS ? storage : NULL;
    return status;
}

static List list_named(cl_kernel_exec_info name) {
    if (name == CL_KERNEL_EXEC_INFO_SVM_PTRS || name == CL_KERNEL_EXEC_INFO_SVM_PTRS_ARM)
        return SVM_LIST;
    if (name == KERNEL_EXEC_INFO_DEVICE_PTRS)
        return ADDRESS_LIST;
    return name == CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL ? USM_LIST : LIST_COUNT;
}

static cl_int set_indirect(Kernel *kernel, cl_kernel_exec_info name, size_t size,
                           const cl_bool *value) {
    if (size != sizeof *value || !value)
        return CL_INVALID_VALUE;
    unsigned kind = 1u << (name - CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL);
    kernel->indirect_kinds =
        *value ? kernel->indirect_kinds | kind : kernel->indirect_kinds & ~kind;
    return CL_SUCCESS;
}

static cl_int copy_list(Kernel *kernel, List which, size_t size, const void *value) {
    if ((size && !value) || size % (which == ADDRESS_LIST ? sizeof(cl_ulong) : sizeof(void *)))
        return CL_INVALID_VALUE;
    Buffer list = {0};
    append(&list, value, size);
    return set_list(kernel, which, list);
}

cl_int CL_API_CALL binding_set_exec_info(cl_kernel handle, cl_kernel_exec_info name, size_t size,
                                         const void *value) {
    Kernel *kernel = kernel_find(handle);
    List which = list_named(name);
    bool is_about_usm = name >= CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL &&
                        name <= CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL;
    if (!kernel || (is_about_usm ? !kernel->program->gets_usm : which == LIST_COUNT))
        return binding_note(handle, driver.clSetKernelExecInfo(handle, name, size, value),
                            SET_EXEC_INFO, name, size, value);
    pthread_mutex_lock(&kernel->lock);
    cl_int status = which == LIST_COUNT ? set_indirect(kernel, name, size, value)
                                        : copy_list(kernel, which, size, value);
    pthread_mutex_unlock(&kernel->lock);
    return status;
}
