#include "replay.h"
#include "device.h"

bool replay_keep(Setting **link, SettingKind kind, cl_uint index, size_t size, const void *value) {
    while (*link && ((*link)->index != index ||
                     ((*link)->kind == SET_EXEC_INFO) != (kind == SET_EXEC_INFO)))
        link = &(*link)->next;
    Setting *next = *link ? (*link)->next : NULL;
    Setting *setting = realloc(*link, sizeof *setting + (value ? size : 0));
    if (!setting)
        return false;
    *setting = (Setting){next, kind, index, size, value != NULL};
    if (value)
        memcpy(setting->value, value, size);
    *link = setting;
    return true;
}

bool replay_copy(Setting **copy, const Setting *each) {
    while (each && replay_keep(copy, each->kind, each->index, each->size,
                               each->has_value ? each->value : NULL))
        each = each->next;
    return !each;
}

cl_int replay(cl_context context, cl_kernel handle, const Setting *setting) {
    const void *value = setting->has_value ? setting->value : NULL;
    switch (setting->kind) {
    case SET_VALUE:
        return driver.clSetKernelArg(handle, setting->index, setting->size, value);
    case SET_SVM:
        return driver.clSetKernelArgSVMPointer(handle, setting->index, *(void *const *)value);
    case SET_DEVICE_POINTER:
        return context_device_pointer_setter(context)(handle, setting->index, *(cl_ulong *)value);
    default:
        return driver.clSetKernelExecInfo(handle, setting->index, setting->size, value);
    }
}
