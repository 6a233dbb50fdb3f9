#include "storage.h"
#include "device.h"

/* The device's place in the context, by which a buffer lists its addresses. */
static cl_int find_address(cl_context context, cl_device_id device, cl_mem buffer,
                           cl_ulong *address) {
    cl_uint count;
    cl_device_id *devices = context_devices(context, &count);
    cl_ulong *addresses = calloc(count + 1, sizeof *addresses);
    cl_int status = CL_OUT_OF_HOST_MEMORY;
    if (devices && addresses)
        status = driver.clGetMemObjectInfo(buffer, MEM_DEVICE_ADDRESS, count * sizeof *addresses,
                                           addresses, NULL);
    for (cl_uint i = 0; status == CL_SUCCESS && i < count; i++)
        if (devices[i] == device)
            *address = addresses[i];
    free(devices);
    free(addresses);
    return status == CL_SUCCESS && !*address ? CL_INVALID_DEVICE : status;
}

static cl_int allocate(cl_context context, cl_device_id device, Memory memory,
                       const Allocation *allocation, Block *block) {
    static const cl_mem_properties addressed[] = {MEM_DEVICE_PRIVATE_ADDRESS, CL_TRUE, 0};
    cl_int status = CL_SUCCESS;
    if (memory == PLAIN_BUFFERS) {
        block->buffer =
            driver.clCreateBuffer(context, CL_MEM_READ_WRITE, allocation->size, NULL, &status);
        return status;
    }
    /* Drivers limit the alignment that can be asked for. */
    size_t size = allocation->size + allocation->align;
    cl_ulong start = 0;
    if (memory == SVM) {
        block->svm = driver.clSVMAlloc(context, CL_MEM_READ_WRITE, size, 0);
        start = (uintptr_t)block->svm;
        status = start ? CL_SUCCESS : CL_MEM_OBJECT_ALLOCATION_FAILURE;
    } else {
        block->buffer = driver.clCreateBufferWithProperties(context, addressed, CL_MEM_READ_WRITE,
                                                            size, NULL, &status);
        if (status == CL_SUCCESS)
            status = find_address(context, device, block->buffer, &start);
    }
    block->padding = -start & (allocation->align - 1);
    block->address = start + block->padding;
    return status;
}

static cl_int clear(cl_command_queue queue, const Block *block, size_t size) {
    static const cl_uint4 zero;
    /* A wide pattern is faster, and the helper rounds sizes and alignments up to allow it. */
    if (block->svm)
        return driver.clEnqueueSVMMemFill(queue, (char *)block->svm + block->padding, &zero,
                                          sizeof zero, size, 0, NULL, NULL);
    return driver.clEnqueueFillBuffer(queue, block->buffer, &zero, sizeof zero, block->padding,
                                      size, 0, NULL, NULL);
}

static cl_int copy_run(cl_command_queue queue, const Entry *entry, const Storage *storage,
                       const Block *block, Reader *runs) {
    size_t offset = block->padding + take_number(runs);
    Span data = take_bytes(runs);
    unsigned char *copy = malloc(data.size);
    if (!copy)
        return CL_OUT_OF_HOST_MEMORY;
    memcpy(copy, data.data, data.size);
    for (Reader relocations = {.rest = take_bytes(runs)}; relocations.rest.size;) {
        unsigned char *field = copy + take_number(&relocations);
        cl_ulong target = storage->blocks[take_number(&relocations)].address;
        store_number(field, target + take_number(&relocations), entry->pointer_size);
    }
    cl_int status = block->svm
                        ? driver.clEnqueueSVMMemcpy(queue, CL_TRUE, (char *)block->svm + offset,
                                                    copy, data.size, 0, NULL, NULL)
                        : driver.clEnqueueWriteBuffer(queue, block->buffer, CL_TRUE, offset,
                                                      data.size, copy, 0, NULL, NULL);
    free(copy);
    return status;
}

/* On a queue of our own, and to the end, so that no launch has to wait for anything. */
static cl_int initialise(const Storage *storage, cl_device_id device, const Entry *entry) {
    cl_int status;
    cl_command_queue queue =
        driver.clCreateCommandQueueWithProperties(storage->context, device, NULL, &status);
    if (!queue)
        return status;
    for (size_t i = 0; status == CL_SUCCESS && i < storage->count; i++) {
        status = clear(queue, &storage->blocks[i], entry->allocations[i].size);
        Reader runs = {.rest = entry->allocations[i].runs};
        while (status == CL_SUCCESS && runs.rest.size)
            status = copy_run(queue, entry, storage, &storage->blocks[i], &runs);
    }
    /* clFinish does not say whether the commands worked. An event does. */
    cl_event done;
    if (status == CL_SUCCESS)
        status = driver.clEnqueueMarkerWithWaitList(queue, 0, NULL, &done);
    if (status == CL_SUCCESS) {
        status = driver.clWaitForEvents(1, &done);
        driver.clReleaseEvent(done);
    }
    driver.clFinish(queue);
    driver.clReleaseCommandQueue(queue);
    return status;
}

Storage *storage_create(cl_context context, cl_device_id device, const Entry *entry,
                        cl_int *status) {
    Storage *storage = calloc(1, sizeof *storage + entry->allocation_count * sizeof(Block));
    if (!storage)
        return created(NULL, CL_OUT_OF_HOST_MEMORY, status);
    storage->references = 1;
    storage->context = context;
    storage->count = entry->allocation_count;
    *status = driver.clRetainContext(context);
    if (entry->memory == ADDRESSED_BUFFERS) {
        storage->set_device_pointer = context_device_pointer_setter(context);
        if (!storage->set_device_pointer)
            *status = CL_INVALID_OPERATION;
    }
    for (size_t i = 0; *status == CL_SUCCESS && i < storage->count; i++)
        *status =
            allocate(context, device, entry->memory, &entry->allocations[i], &storage->blocks[i]);
    if (*status == CL_SUCCESS && storage->count)
        *status = initialise(storage, device, entry);
    if (*status == CL_SUCCESS)
        return storage;
    storage_release(storage);
    return NULL;
}

void storage_release(Storage *storage) {
    if (!storage || --storage->references || unloading)
        return;
    for (Block *block = storage->blocks; block < storage->blocks + storage->count; block++) {
        if (block->svm)
            driver.clSVMFree(storage->context, block->svm);
        if (block->buffer)
            driver.clReleaseMemObject(block->buffer);
    }
    if (storage->courier)
        courier_release(storage->courier);
    driver.clReleaseContext(storage->context);
    free(storage);
}
