/* A variant is a kernel built again with a required work-group size, since radeonsi runs its
 * largest work-groups only for such a kernel. */
#pragma once

#include "driver.h"
#include "wire.h"

typedef struct Variant {
    struct Variant *next;
    cl_device_id device;
    size_t size[3];
    cl_program program; /* Owned by a program's list. */
    cl_kernel kernel;   /* Owned by a kernel's list. */
    char name[];
} Variant;

/* The largest work-group that the kernel can have without a variant. */
size_t variant_limit(cl_kernel handle, cl_device_id device);
/* Adds an empty one if there is none. NULL if there is no memory. */
Variant *variant_find(Variant **list, const char *name, cl_device_id device, const size_t size[3]);
/* Sets its `program`, or prints why not. `constants` are the specialisation constants. */
void variant_build(Variant *variant, cl_context context, cl_program original, Buffer constants);
void variants_free(Variant *list);
