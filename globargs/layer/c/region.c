#include "region.h"
#include "device.h"

atomic_size_t region_count, host_region_count;

static pthread_rwlock_t table_lock = PTHREAD_RWLOCK_INITIALIZER;
static Buffer table; /* Pointers to regions, by address. */

static Region **slots(void) { return (Region **)table.data; }

/* How many regions start at or before `pointer`. */
static size_t rank(const void *pointer) {
    size_t low = 0, high = region_count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if ((uintptr_t)slots()[middle]->base <= (uintptr_t)pointer)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

bool region_add(const Region *fields) {
    Region *region = malloc(sizeof *region);
    pthread_rwlock_wrlock(&table_lock);
    bool added = region && extend(&table, sizeof region);
    table.failed = false;
    if (added) {
        memcpy(region, fields, sizeof *region);
        region->references = 1;
        driver.clRetainContext(region->context);
        size_t at = rank(region->base);
        memmove(slots() + at + 1, slots() + at, (region_count - at) * sizeof region);
        slots()[at] = region;
        region_count++;
        host_region_count += region->type != CL_MEM_TYPE_DEVICE_INTEL;
    }
    pthread_rwlock_unlock(&table_lock);
    if (!added)
        free(region);
    return added;
}

Region *region_find(cl_context context, const void *pointer) {
    if (!region_count)
        return NULL;
    pthread_rwlock_rdlock(&table_lock);
    size_t at = rank(pointer);
    Region *region = at ? slots()[at - 1] : NULL;
    if (region && region->context == context &&
        (uintptr_t)pointer - (uintptr_t)region->base <= region->size)
        region->references++;
    else
        region = NULL;
    pthread_rwlock_unlock(&table_lock);
    return region;
}

Region *region_remove(cl_context context, const void *base) {
    pthread_rwlock_wrlock(&table_lock);
    size_t at = rank(base);
    Region *region = at ? slots()[at - 1] : NULL;
    if (region && region->context == context && region->base == base) {
        memmove(slots() + at - 1, slots() + at, (region_count - at) * sizeof region);
        table.size -= sizeof region;
        region_count--;
        host_region_count -= region->type != CL_MEM_TYPE_DEVICE_INTEL;
        region->is_freed = true;
    } else {
        region = NULL;
    }
    pthread_rwlock_unlock(&table_lock);
    return region;
}

Buffer regions_of(cl_context context) {
    Buffer found = {0};
    pthread_rwlock_rdlock(&table_lock);
    for (size_t i = 0; i < region_count; i++)
        if (slots()[i]->context == context) {
            append(&found, &slots()[i], sizeof(Region *));
            slots()[i]->references += !found.failed;
        }
    pthread_rwlock_unlock(&table_lock);
    return found;
}

void region_release(Region *region) {
    if (!region || --region->references || unloading)
        return;
    if (region->mirror)
        mirror_destroy(region->mirror);
    driver.clSVMFree(region->context, region->base);
    driver.clReleaseContext(region->context);
    free(region->written.data);
    free(region);
}

cl_int region_settle(Region *region, cl_device_id device) {
    static pthread_mutex_t settling = PTHREAD_MUTEX_INITIALIZER;
    if (region->type == CL_MEM_TYPE_DEVICE_INTEL || region->home == device)
        return CL_SUCCESS;
    pthread_mutex_lock(&settling);
    cl_device_id owner = region->home ? region->home : region->device;
    cl_int status = owner && owner != device ? CL_INVALID_OPERATION : CL_SUCCESS;
    if (status == CL_SUCCESS && !region->home && !device_shares_host_memory(device))
        region->mirror =
            mirror_create(region->context, device, region->base, region->padded_size, &status);
    if (status == CL_SUCCESS)
        region->home = device;
    pthread_mutex_unlock(&settling);
    if (status == CL_INVALID_OPERATION)
        fputs("globargs: error: two devices use one allocation of host or shared memory; give each "
              "device a context of its own\n",
              stderr);
    return status;
}
