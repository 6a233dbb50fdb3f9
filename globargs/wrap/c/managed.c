/* The host's side of __managed__ variables, which chipStar's runtime lacks.
 *
 * Clang reaches such a variable through a pointer, one on the host and one in each module. Both are
 * made to point at the same shared memory. chipStar's headers are not on the path, so the few
 * declarations are ours. */

#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Ours come ahead of chipStar's. They pass on what is not theirs, perhaps to another library's. */
#define INTERPOSED __attribute__((visibility("protected")))
#define NEXT(function) ((__typeof__(&function))next_named(#function))

enum { SUCCESS = 0, INVALID_VALUE = 1, INVALID_SYMBOL = 13 };
enum { HOST_TO_DEVICE = 1, ANY_DIRECTION = 4 };

typedef struct {
    uint32_t x, y, z;
} Dim3;

int hipGetDeviceCount(int *count);
int hipGetDevice(int *device);
int hipSetDevice(int device);
int hipGetLastError(void);
int hipDeviceSynchronize(void);
int hipHostMalloc(void **memory, size_t size, unsigned flags);
int hipMemcpy(void *to, const void *from, size_t size, int kind);
int hipMemcpyAsync(void *to, const void *from, size_t size, int kind, void *stream);
void __hipRegisterVar(void *module, void *key, const char *host_name, const char *name,
                      int is_extern, size_t size, int is_constant, int is_global);
INTERPOSED int hipMemcpyToSymbol(const void *, const void *, size_t, size_t, int);

/* Its own address is the symbol by which chipStar knows the module's pointer. */
typedef struct Variable {
    struct Variable *next;
    const char *name;
    void *module;
    char *storage;
    const void *initial;
    size_t size;
} Variable;

static Variable *variables;
static atomic_bool are_bound;

/* Nothing comes after us in a library that the program loads later than chipStar. */
static void *next_named(const char *name) {
    void *next = dlsym(RTLD_NEXT, name);
    return next ? next : dlsym(RTLD_DEFAULT, name);
}

static void fail(const char *what, const char *name, int status) {
    fprintf(stderr, "globargs: error: cannot %s the __managed__ variable '%s' (HIP error %d)\n",
            what, name, status);
    _Exit(1);
}

static int device_count(void) {
    int count = 0;
    return hipGetDeviceCount(&count) == SUCCESS ? count : 0;
}

static void *allocate(const char *name, void *initial, size_t size, size_t align) {
    if (!device_count())
        return initial; /* No kernel can run, and the program may only want to print its help. */
    void *memory = NULL;
    /* Unlike hipMallocManaged, chipStar keeps this in step on a discrete card even with no layer. */
    int status = hipHostMalloc(&memory, size + align, 0);
    if (status != SUCCESS)
        fail("allocate", name, status);
    return memcpy((char *)memory + -(uintptr_t)memory % align, initial, size);
}

__attribute__((visibility("hidden"))) void __hipRegisterManagedVar(void *module, void **pointer,
                                                                   void *initial, const char *name,
                                                                   size_t size, unsigned align) {
    /* Each source file that defines a template or an inline variable registers it. */
    if (!*pointer)
        *pointer = allocate(name, initial, size, align ? align : 1);
    for (Variable *known = variables; known; known = known->next)
        if (known->module == module && known->storage == *pointer)
            return;
    Variable *variable = malloc(sizeof *variable);
    if (!variable)
        fail("register", name, INVALID_VALUE);
    *variable = (Variable){variables, name, module, *pointer, initial, size};
    variables = variable;
    are_bound = 0;
    __hipRegisterVar(module, variable, name, name, 0, sizeof *pointer, 0, 0);
}

static void bind_on_current_device(void) {
    for (Variable *each = variables; each; each = each->next) {
        int status = hipMemcpyToSymbol(each, &each->storage, sizeof(void *), 0, HOST_TO_DEVICE);
        if (status == INVALID_SYMBOL)
            hipGetLastError(); /* The compiler dropped it from the module, as no kernel uses it. */
        else if (status != SUCCESS)
            fail("give the kernels", each->name, status);
    }
}

/* This builds the modules, after which they can register nothing more. So it waits until every
 * source file's constructor has run: this file is linked last. */
__attribute__((constructor)) static void bind_all(void) {
    int count = variables && !are_bound ? device_count() : 0, current = 0;
    are_bound = 1;
    if (!count || hipGetDevice(&current) != SUCCESS)
        return;
    for (int device = 0; device < count; device++)
        if (hipSetDevice(device) == SUCCESS)
            bind_on_current_device();
    hipSetDevice(current);
}

/* For a launch from the constructor of a static object. */
INTERPOSED int hipLaunchKernel(const void *kernel, Dim3 grid, Dim3 block, void **arguments,
                               size_t shared, void *stream) {
    static __typeof__(&hipLaunchKernel) _Atomic next;
    if (!next)
        next = NEXT(hipLaunchKernel);
    if (!are_bound)
        bind_all();
    return next(kernel, grid, block, arguments, shared, stream);
}

/* chipStar keeps its allocations, and gives each module's pointers their first values again. */
INTERPOSED int hipDeviceReset(void) {
    if (!variables || !device_count())
        return NEXT(hipDeviceReset)();
    hipDeviceSynchronize();
    int status = NEXT(hipDeviceReset)();
    for (Variable *each = variables; each; each = each->next)
        memcpy(each->storage, each->initial, each->size);
    bind_on_current_device();
    return status;
}

static const Variable *find(const void *symbol) {
    const Variable *each = variables;
    while (each && each->storage != symbol)
        each = each->next;
    return each;
}

/* It is only a hint, and chipStar refuses it for host memory. */
INTERPOSED int hipMemAdvise(const void *memory, size_t size, int advice, int device) {
    for (const Variable *each = variables; each; each = each->next)
        if ((uintptr_t)memory - (uintptr_t)each->storage < each->size)
            return SUCCESS;
    return NEXT(hipMemAdvise)(memory, size, advice, device);
}

static int fits(const Variable *variable, size_t size, size_t offset) {
    return offset <= variable->size && size <= variable->size - offset;
}

INTERPOSED int hipGetSymbolAddress(void **address, const void *symbol) {
    const Variable *found = find(symbol);
    if (!found || !address)
        return NEXT(hipGetSymbolAddress)(address, symbol);
    *address = found->storage;
    return SUCCESS;
}

INTERPOSED int hipGetSymbolSize(size_t *size, const void *symbol) {
    const Variable *found = find(symbol);
    if (!found || !size)
        return NEXT(hipGetSymbolSize)(size, symbol);
    *size = found->size;
    return SUCCESS;
}

INTERPOSED int hipMemcpyToSymbol(const void *symbol, const void *from, size_t size, size_t offset,
                                 int kind) {
    const Variable *found = find(symbol);
    if (!found)
        return NEXT(hipMemcpyToSymbol)(symbol, from, size, offset, kind);
    if (!fits(found, size, offset))
        return INVALID_VALUE;
    return hipMemcpy(found->storage + offset, from, size, ANY_DIRECTION);
}

INTERPOSED int hipMemcpyFromSymbol(void *to, const void *symbol, size_t size, size_t offset,
                                   int kind) {
    const Variable *found = find(symbol);
    if (!found)
        return NEXT(hipMemcpyFromSymbol)(to, symbol, size, offset, kind);
    if (!fits(found, size, offset))
        return INVALID_VALUE;
    return hipMemcpy(to, found->storage + offset, size, ANY_DIRECTION);
}

INTERPOSED int hipMemcpyToSymbolAsync(const void *symbol, const void *from, size_t size,
                                      size_t offset, int kind, void *stream) {
    const Variable *found = find(symbol);
    if (!found)
        return NEXT(hipMemcpyToSymbolAsync)(symbol, from, size, offset, kind, stream);
    if (!fits(found, size, offset))
        return INVALID_VALUE;
    return hipMemcpyAsync(found->storage + offset, from, size, ANY_DIRECTION, stream);
}

INTERPOSED int hipMemcpyFromSymbolAsync(void *to, const void *symbol, size_t size, size_t offset,
                                        int kind, void *stream) {
    const Variable *found = find(symbol);
    if (!found)
        return NEXT(hipMemcpyFromSymbolAsync)(to, symbol, size, offset, kind, stream);
    if (!fits(found, size, offset))
        return INVALID_VALUE;
    return hipMemcpyAsync(to, found->storage + offset, size, ANY_DIRECTION, stream);
}
