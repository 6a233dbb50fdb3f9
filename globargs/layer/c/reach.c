#include "reach.h"
#include "device.h"
#include "footprint.h"

/* To list this many costs less than to study a module. */
enum { FEW_REGIONS = 32 };

static void touch_all_of(Submission *job, Region *region, unsigned uses) {
    submit_touch_region(job, region, (Range){0, region->size}, uses & MAY_WRITE ? WRITES : READS);
}

/* Gives what the kernel does through arguments that point into no allocation, as `array - 1` does.
 */
static unsigned touch_arguments(Submission *job, const Kernel *kernel,
                                const unsigned char *footprint) {
    unsigned astray = 0;
    for (cl_uint i = 0; i < kernel->own_arguments; i++) {
        if (!kernel->pointers[i])
            continue;
        Region *region = region_find(job->context, kernel->pointers[i]);
        /* It may store an argument, and load it again. */
        unsigned uses = footprint ? footprint[0] | footprint[1 + i] : MAY_READ | MAY_WRITE;
        if (region)
            touch_all_of(job, region, uses);
        else if (footprint)
            astray |= uses;
    }
    return astray;
}

static unsigned kind_of(const Region *region) {
    return 1u << (region->type - CL_MEM_TYPE_HOST_INTEL);
}

static bool is_of_kinds(const Submission *job, const Region *region, unsigned kinds) {
    return kinds & kind_of(region) && (!region->device || region->device == job->device);
}

static void touch_listed(Submission *job, Buffer list, unsigned kinds, unsigned uses) {
    for (size_t i = 0; i < list.size / sizeof(void *); i++) {
        Region *region = region_find(job->context, ((void **)list.data)[i]);
        if (region && !is_of_kinds(job, region, kinds))
            touch_all_of(job, region, uses);
        else
            region_release(region);
    }
}

static void touch_kinds(Submission *job, unsigned kinds, unsigned uses) {
    Buffer all = regions_of(job->context);
    if (all.failed)
        job->status = CL_OUT_OF_HOST_MEMORY;
    for (size_t i = 0; i < all.size / sizeof(Region *); i++) {
        Region *region = ((Region **)all.data)[i];
        if (is_of_kinds(job, region, kinds))
            touch_all_of(job, region, uses);
        else
            region_release(region);
    }
    free(all.data);
}

void reach(Submission *job, Kernel *kernel) {
    const Buffer *lists = kernel->lists;
    bool has_declared = kernel->indirect_kinds || lists[USM_LIST].size || lists[SVM_LIST].size;
    bool may_move = host_region_count && !device_shares_host_memory(job->device);
    const unsigned char *footprint = may_move || (has_declared && region_count > FEW_REGIONS)
                                         ? footprint_of(kernel, job->device)
                                         : NULL;
    unsigned indirect = touch_arguments(job, kernel, footprint);
    indirect |= footprint ? footprint[0] : has_declared || may_move ? MAY_READ | MAY_WRITE : 0;
    size_t direct = job->touches.size / sizeof(Touch);
    if (indirect) {
        /* A program that declares nothing is wrong, but would work where memory does not move. */
        unsigned kinds = has_declared ? kernel->indirect_kinds : ~0u;
        if (kinds)
            touch_kinds(job, kinds, indirect);
        touch_listed(job, lists[USM_LIST], kinds, indirect);
        touch_listed(job, lists[SVM_LIST], kinds, indirect);
    }
    Buffer bases = {0};
    for (size_t i = direct; i < job->touches.size / sizeof(Touch); i++)
        append(&bases, &((Touch *)job->touches.data)[i].region->base, sizeof(void *));
    cl_int status = binding_set_reached(kernel, bases);
    job->status = job->status ? job->status : status;
}
