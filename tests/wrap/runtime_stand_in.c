/* As much of chipStar's runtime as a program with __managed__ variables needs, with no device.
 * It prints what it is asked. tests/chipstar/hipcc/ has programs for the real one. */

#include <stdio.h>
#include <stdlib.h>

static struct {
    const void *key;
    const char *name;
} symbols[16];
static int count, is_built;

void *__hipRegisterFatBinary(void *binary) { return binary; }
void __hipUnregisterFatBinary(void) {}
void __hipRegisterFunction(void) {}
void __hipRegisterSurface(void) { abort(); }
void __hipRegisterTexture(void) { abort(); }
void __hipRegisterManagedVar(void) { abort(); }
void __hipPopCallConfiguration(void) {}
int hipLaunchKernel(void) { return 0; }
int hipMemcpy(void) { abort(); }
int hipMemcpyAsync(void) { abort(); }
int hipGetLastError(void) { return 0; }
int hipDeviceSynchronize(void) { return 0; }
int hipSetDevice(int device) { return device; }
int hipGetDevice(int *device) { return *device = 0; }
int hipGetDeviceCount(int *devices) { return !(*devices = 1); }
int hipHostMalloc(void **memory, size_t size) { return !(*memory = malloc(size)); }
int hipMallocManaged(void **memory, size_t size) { return hipHostMalloc(memory, size); }

void __hipRegisterVar(void *module, const void *key, const char *name) {
    if (is_built)
        abort();
    symbols[count].key = key;
    symbols[count++].name = name;
}

int hipMemcpyToSymbol(const void *key, int *const *from) {
    is_built = 1;
    for (int i = 0; i < count; i++)
        if (symbols[i].key == key && printf("%s points at %d\n", symbols[i].name, **from))
            return 0;
    return 13;
}
