/* Allocations of unified shared memory (USM), and finding the one that a pointer is in. */
#pragma once

#include "mirror.h"
#include "wire.h"

typedef struct {
    atomic_size_t references; /* The application's, and one for each unfinished command. */
    cl_context context;
    char *base;
    size_t size, padded_size;
    cl_unified_shared_memory_type_intel type;
    cl_mem_alloc_flags_intel flags;
    cl_device_id device; /* The one it was allocated for, if any. */
    bool has_several_devices;
    atomic_bool is_freed;

    /* Memory that the host can use has one device: its own, or the first to use it. */
    _Atomic(cl_device_id) home;
    _Atomic(Mirror *) mirror; /* NULL unless that device has a copy of its own. */

    /* pending.c guards these. */
    size_t writers;   /* Commands that were let through, and have not ended. */
    Buffer written;   /* What ended commands may have written on the card. */
    uint64_t sent_at; /* When the last search of all of it for the host's changes began. */
} Region;

extern atomic_size_t region_count;
/* Of those, how many the host can use. */
extern atomic_size_t host_region_count;

/* Takes the first `padded_size` bytes at `base`, which are SVM, unless there is no memory. */
bool region_add(const Region *fields);
/* Each of these three gives references to the caller. One past the end counts as inside. */
Region *region_find(cl_context context, const void *pointer);
/* NULL unless `base` is the start of one. Nothing finds it afterwards. */
Region *region_remove(cl_context context, const void *base);
/* An array of pointers. */
Buffer regions_of(cl_context context);
void region_release(Region *region);
/* Makes it usable on `device`, or prints why it cannot be. */
cl_int region_settle(Region *region, cl_device_id device);
