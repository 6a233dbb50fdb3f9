/* Calls that set an argument or a list of memory, kept to be made again for a variant. */
#pragma once

#include "driver.h"

typedef enum { SET_VALUE, SET_SVM, SET_DEVICE_POINTER, SET_EXEC_INFO } SettingKind;

typedef struct Setting {
    struct Setting *next;
    SettingKind kind;
    cl_uint index; /* Or the name of the list. */
    size_t size;
    bool has_value;
    _Alignas(16) unsigned char value[];
} Setting;

/* Replaces any earlier call for the same argument or list. False if there is no memory. */
bool replay_keep(Setting **list, SettingKind kind, cl_uint index, size_t size, const void *value);
bool replay_copy(Setting **copy, const Setting *original);
cl_int replay(cl_context context, cl_kernel handle, const Setting *setting);
