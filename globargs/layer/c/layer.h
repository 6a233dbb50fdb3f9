/* What the parts of the loader layer share. docs/run.md describes the whole. */
#ifndef GLOBARGS_LAYER_H
#define GLOBARGS_LAYER_H

#define _GNU_SOURCE
#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl_icd.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* From cl_ext_buffer_device_address, which older headers lack. */
#define MEM_DEVICE_PRIVATE_ADDRESS 0x5000
#define MEM_DEVICE_ADDRESS 0x5001
#define KERNEL_EXEC_INFO_DEVICE_PTRS 0x5002
typedef cl_int(CL_API_CALL *set_device_pointer_fn)(cl_kernel, cl_uint, cl_ulong);

/* dispatch.c */

extern cl_icd_dispatch driver; /* The next layer down, or the driver itself. */
extern atomic_bool unloading;

/* Answers a clGet*Info query. */
cl_int answer(const void *value, size_t size, size_t room, void *out, size_t *size_out);

/* Reports the status of a call that returns an object. */
static inline void *created(void *object, cl_int status, cl_int *status_out) {
    if (status_out)
        *status_out = status;
    return object;
}

/* wire.c: 64-bit little-endian numbers, and byte strings that start with their length. */

typedef struct {
    const unsigned char *data;
    size_t size;
} Span;

typedef struct {
    unsigned char *data;
    size_t size, capacity;
    bool failed; /* Out of memory. Later writes do nothing. */
} Buffer;

typedef struct {
    Span rest;
    bool failed; /* Out of bounds. Later reads give zeros. */
} Reader;

void *extend(Buffer *buffer, size_t size);
void append(Buffer *buffer, const void *data, size_t size);
void put_number(Buffer *buffer, uint64_t number);
void put_bytes(Buffer *buffer, const void *data, size_t size);
void put_text(Buffer *buffer, const char *text);
void store_number(unsigned char *field, uint64_t number, size_t width);
Span take(Reader *reader, uint64_t size);
uint64_t take_number(Reader *reader);
Span take_bytes(Reader *reader);
const char *take_text(Reader *reader);

/* sha256.c */

enum { DIGEST_SIZE = 32 };
void sha256(const void *data, size_t size, unsigned char digest[DIGEST_SIZE]);

/* registry.c: our records, by the driver's handle. */

typedef struct Record {
    const void *handle;
    struct Record *next;
} Record;

typedef struct {
    pthread_rwlock_t lock;
    Record *buckets[4096];
} Registry;

void registry_add(Registry *registry, Record *record, const void *handle);
void registry_remove(Registry *registry, Record *record);
void *registry_find(Registry *registry, const void *handle);

/* entry.c: the helper's answer, which is also a cache file and a program binary. See wire.py. */

typedef enum { FOR_DRIVER, FOR_LAYER, REFUSED } Verdict;
typedef enum { PLAIN_BUFFERS, ADDRESSED_BUFFERS, SVM } Memory;

typedef struct {
    uint64_t size, align;
    Span runs;
} Allocation;

typedef struct {
    const char *name;
    cl_uint count;
    Span places; /* An allocation's index and an offset, for each implicit argument. */
    const char *attributes;
} Signature;

typedef struct {
    Span whole, key, body;
    Verdict verdict;
    cl_program_binary_type type;
    Memory memory;
    uint64_t pointer_size, total_size;
    bool stable_addresses;
    const char *log;
    Span files;
    Span module; /* SPIR-V for an executable. Only the helper reads that of an object. */
    const char *notice; /* For standard error. */
    Span constructor;   /* SPIR-V with the one kernel CONSTRUCTOR, or nothing. */
    size_t allocation_count, signature_count;
    Allocation *allocations;
    Signature *signatures;
} Entry;

#define CONSTRUCTOR "__globargs_construct"

bool entry_has_magic(Span bytes);
/* Copies and checks the entry at the start of `bytes`. NULL if it is damaged. */
Entry *entry_read(Span bytes);
void entry_free(Entry *entry);
/* Whether both exist and say the same, if perhaps to different requests. */
bool entries_agree(const Entry *one, const Entry *other);
const Signature *entry_signature(const Entry *entry, const char *kernel);

/* helper.c */

typedef struct {
    char *python, *script, *cache, *identity;
    char **environment; /* The helper's, ending with NULL. */
} Settings;

extern Settings settings;
bool settings_load(void);
Buffer helper_start_request(cl_program_binary_type wanted, int origin, cl_uint count,
                            const cl_device_id *devices);
/* The cached answer, or else the helper's. If there is neither, `log` gets the reason. */
Entry *helper_ask(const Buffer *request, Buffer *log);

/* device.c */

bool device_is_served(cl_device_id device);
bool device_is_rusticl(cl_device_id device);
cl_ulong device_number(cl_device_id device, cl_device_info name);
bool device_has_memory(cl_device_id device, Memory memory);
cl_uint device_pointer_size(cl_device_id device);
void devices_describe(Buffer *request, cl_uint count, const cl_device_id *devices);
/* The caller frees the list. NULL if the context is invalid. */
cl_device_id *context_devices(cl_context context, cl_uint *count);
bool context_is_served(cl_context context);
void *context_extension(cl_context context, const char *name);
void device_install(cl_icd_dispatch *table);

/* storage.c: the globals of one program on one device. */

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
    size_t count;
    Block blocks[];
} Storage;

Storage *storage_create(cl_context context, cl_device_id device, const Entry *entry,
                        cl_int *status);
void storage_release(Storage *storage);

/* program.c
 *
 * The application's handle is a real program of the driver's. When it needs repair, the driver
 * never builds it: a second program, `lowered`, is built in its place and supplies the kernels. */

typedef enum { FROM_SOURCE, FROM_IL, FROM_BINARY, FROM_LINK, FOR_VARIANT } Origin;

typedef struct {
    cl_build_status status;
    Storage *storage;
} Target;

typedef struct {
    Record record;
    atomic_size_t references; /* The application's, and one for each kernel. */
    cl_program handle;
    cl_context context;
    Origin origin;
    Buffer input; /* The source or the IL. */
    cl_uint device_count;
    cl_device_id *devices;

    pthread_mutex_t lock; /* Guards the rest, which cannot change while there are kernels. */
    size_t kernel_count;
    Buffer constants; /* Each specialisation constant's id and value. */
    bool ours;        /* The layer answers for the last build, not the driver. */
    Entry *entry;
    cl_program lowered;
    char *options;
    Buffer log;
    Target *targets;          /* In the order of `devices`. */
    struct Variant *variants; /* Programs that were built for one work-group size. */
} Program;

Program *program_find(cl_program handle);
/* Takes over `handle`, and releases it on failure. No devices means those of the context. */
Program *program_adopt(cl_program handle, cl_context context, Origin origin, cl_uint count,
                       const cl_device_id *devices);
/* A program with nothing in it, for when the driver has no part in making the handle. */
Program *program_invent(cl_context context, Origin origin, cl_uint count,
                        const cl_device_id *devices, cl_int *status);
/* NULL if the program is not for that device. */
Target *program_target(const Program *program, cl_device_id device);
void program_discard_build(Program *program);
void program_retain(Program *program);
cl_int program_release(Program *program);
cl_program CL_API_CALL program_from_il(cl_context context, const void *il, size_t size,
                                       cl_int *status);
void program_install(cl_icd_dispatch *table);

/* build.c, binary.c, query.c */

void build_install(cl_icd_dispatch *table);
cl_int binary_query(Program *program, cl_program_info name, size_t room, void *out,
                    size_t *size_out);
void binary_install(cl_icd_dispatch *table);
cl_int CL_API_CALL query_build(cl_program handle, cl_device_id device, cl_program_build_info name,
                               size_t room, void *out, size_t *size_out);
void query_install(cl_icd_dispatch *table);

/* kernel.c and launch.c. A kernel's handle is the driver's, made from the lowered program if there
 * is one. */

/* A call that set an argument or a list of memory, kept to be made again for a variant. */
typedef enum { SET_VALUE, SET_SVM, SET_DEVICE_POINTER, SET_EXEC_INFO } SettingKind;

typedef struct Setting {
    struct Setting *next;
    SettingKind kind;
    cl_uint index; /* Or the name of the list. */
    size_t size;
    bool has_value;
    _Alignas(16) unsigned char value[];
} Setting;

typedef struct {
    Record record;
    atomic_size_t references;
    cl_kernel handle;
    Program *program;
    char *name;
    const Signature *signature; /* NULL if the program is the driver's. */
    cl_uint own_arguments;
    bool may_need_variant;

    pthread_mutex_t lock; /* Guards the rest. */
    Storage *bound;
    Buffer listed; /* The application's own list of indirectly used memory. */
    Setting *settings;
    struct Variant *variants; /* Kernels of the program's variants. */
} Kernel;

Kernel *kernel_find(cl_kernel handle);
/* Whether `index` is past the arguments that the application knows. */
bool kernel_hides(cl_kernel handle, cl_uint index);
void kernel_install(cl_icd_dispatch *table);

cl_int launch_bind(Kernel *kernel, Storage *storage);
/* Gives `handle`, which is the kernel's own or a variant's, the implicit arguments. */
cl_int launch_bind_handle(const Kernel *kernel, cl_kernel handle, const Storage *storage);
/* Runs the constructors of a program whose storage on `device` has its initial bytes. */
cl_int launch_constructor(Program *program, cl_device_id device, const Storage *storage);
cl_int CL_API_CALL launch_set_exec_info(cl_kernel handle, cl_kernel_exec_info name, size_t size,
                                        const void *value);
void launch_install(cl_icd_dispatch *table);

/* variant.c: radeonsi runs its largest work-groups only for a kernel that requires their size. */

typedef struct Variant {
    struct Variant *next;
    cl_device_id device;
    size_t size[3];
    cl_program program; /* Owned by a program's list. */
    cl_kernel kernel;   /* Owned by a kernel's list. */
    char name[];
} Variant;

bool variant_may_be_needed(const Program *program, cl_kernel handle);
/* Keeps a call that gave `status`, if it worked and may be needed again. Returns the status. */
cl_int variant_note(cl_kernel handle, cl_int status, SettingKind kind, cl_uint index, size_t size,
                    const void *value);
bool variant_copy_settings(Kernel *copy, const Kernel *original);
/* A kernel that is ready to launch at that size, or NULL. The caller holds the kernel's lock. */
cl_kernel variant_for(Kernel *kernel, cl_command_queue queue, cl_uint dimensions,
                      const size_t *local);
void variants_free(Variant *list);

#endif
