/* Allocating and initialising a program's globals on one device. */
#pragma once

#include "courier.h"
#include "entry.h"

typedef struct {
    void *svm;
    cl_mem buffer;
    cl_ulong address; /* Of the first aligned byte; 0 in a plain buffer. */
    size_t padding;   /* Bytes before that one. */
} Block;

typedef struct {
    atomic_size_t references; /* The program's, and one for each unfinished launch. */
    cl_context context;
    set_device_pointer_fn set_device_pointer;
    Courier *courier; /* Once assertion.c has needed one. */
    size_t count;
    Block blocks[];
} Storage;

Storage *storage_create(cl_context context, cl_device_id device, const Entry *entry,
                        cl_int *status);
void storage_release(Storage *storage);
