/* Our record of a kernel, and what is bound to it. A kernel's handle is the driver's, made from
 * the lowered program if there is one. */
#pragma once

#include "program.h"
#include "replay.h"

/* Lists of memory that a kernel uses indirectly. The last is ours, and the application sets the
 * rest. */
typedef enum { SVM_LIST, ADDRESS_LIST, USM_LIST, REACHED_LIST, LIST_COUNT } List;

typedef struct {
    Record record;
    atomic_size_t references;
    cl_kernel handle;
    Program *program;
    char *name;
    const Signature *signature; /* NULL if the program is the driver's. */
    cl_uint own_arguments;
    size_t plain_limit; /* A larger work-group may need a variant. SIZE_MAX if none does. */
    const void **pointers; /* By argument, its value if that was set as a pointer. */

    pthread_mutex_t lock; /* Guards the rest. */
    Storage *bound;
    Buffer lists[LIST_COUNT];
    unsigned indirect_kinds; /* A bit each for host, device and shared memory, in that order. */
    const unsigned char *footprint;
    Setting *settings;
    Variant *variants; /* Kernels of the program's variants. */
} Kernel;

extern Registry kernels;

Kernel *kernel_find(cl_kernel handle);
/* Whether `index` is past the arguments that the application knows. */
bool kernel_hides(cl_kernel handle, cl_uint index);
/* Keeps a call that gave `status`, if it worked and may be needed again. Returns the status. */
cl_int binding_note(cl_kernel handle, cl_int status, SettingKind kind, cl_uint index, size_t size,
                    const void *value);
cl_int CL_API_CALL binding_set_pointer(cl_kernel handle, cl_uint index, const void *pointer);
/* Consumes `bases`. The caller holds the kernel's lock. */
cl_int binding_set_reached(Kernel *kernel, Buffer bases);
cl_int bind_storage(Kernel *kernel, Storage *storage);
/* Gives `handle`, which is the kernel's own or a variant's, the implicit arguments and the
 * lists. `storage` is NULL if the program is the driver's. */
cl_int bind_handle(const Kernel *kernel, cl_kernel handle, const Storage *storage);
cl_int CL_API_CALL binding_set_exec_info(cl_kernel handle, cl_kernel_exec_info name, size_t size,
                                         const void *value);
