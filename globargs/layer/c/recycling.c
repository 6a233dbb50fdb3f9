#include "recycling.h"
#include "device.h"
#include "registry.h"

#include <errno.h>
#include <time.h>

enum {
    CARD_PAGE = 4096,
    MOST_PAGES = 1 << 20, /* The driver's sizes have 32 bits. */
    /* A buffer of up to this size is cut from a larger one, and never meets the cache. */
    LARGEST_SLICE = 1 << 20,
    CACHE_NANOSECONDS = 510000000,
    SECOND = 1000000000,
};

typedef struct {
    unsigned char bits[MOST_PAGES / 8 + 1];
} Sizes;

typedef struct {
    Record record;
    size_t pages;
} LargeSvm;

static cl_icd_dispatch unguarded;
static bool matches_exactly;
static Registry large_svm = {.lock = PTHREAD_RWLOCK_INITIALIZER};

static pthread_mutex_t recycling_lock = PTHREAD_MUTEX_INITIALIZER; /* Guards these three. */
static Sizes of_buffers, of_freed_svm;
static int64_t svm_freed_at;

static bool has_size(const Sizes *sizes, size_t pages) {
    return sizes->bits[pages / 8] >> pages % 8 & 1;
}

static void add_size(Sizes *sizes, size_t pages) { sizes->bits[pages / 8] |= 1 << pages % 8; }

/* 0 if the cache has no part in it. */
static size_t cached_pages(cl_context context, size_t size) {
    bool is_cached = size > LARGEST_SLICE && size <= UINT32_MAX && context_recycles_svm(context);
    return is_cached ? (size + CARD_PAGE - 1) / CARD_PAGE : 0;
}

static int64_t nanoseconds(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (int64_t)time.tv_sec * SECOND + time.tv_nsec;
}

/* The cache drops what has expired only when it is given something else. */
static void outlast_cache(cl_context context, int64_t freed_at) {
    int64_t end = freed_at + CACHE_NANOSECONDS;
    struct timespec until = {end / SECOND, end % SECOND};
    while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL) == EINTR)
        continue;
    cl_mem in_host_memory =
        unguarded.clCreateBuffer(context, CL_MEM_ALLOC_HOST_PTR, 2 * LARGEST_SLICE, NULL, NULL);
    if (in_host_memory)
        driver.clReleaseMemObject(in_host_memory);
    memset(&of_freed_svm, 0, sizeof of_freed_svm);
}

static void warn_of_inexact_cache(void) {
    fputs(
        "globargs: warning: radeonsi may mix up freed memory, since R600_DEBUG has lost the value "
        "that globargs gave it; set that variable before `globargs run` or `globargs env`\n",
        stderr);
}

static void *CL_API_CALL allocate_svm(cl_context context, cl_svm_mem_flags flags, size_t size,
                                      cl_uint alignment) {
    static pthread_once_t warning = PTHREAD_ONCE_INIT;
    if (!matches_exactly && context_recycles_svm(context))
        pthread_once(&warning, warn_of_inexact_cache);
    size_t needed = cached_pages(context, size);
    if (!needed)
        return unguarded.clSVMAlloc(context, flags, size, alignment);
    LargeSvm *svm = malloc(sizeof *svm);
    if (!svm)
        return NULL;
    size_t most = context_largest_allocation(context) / CARD_PAGE;
    most = most < MOST_PAGES ? most : MOST_PAGES - 1;
    pthread_mutex_lock(&recycling_lock);
    /* More than it needs, since a program's buffers often have the very size of its SVM. */
    svm->pages = (needed + 1) | 1;
    while (svm->pages <= most && has_size(&of_buffers, svm->pages))
        svm->pages += 2;
    if (svm->pages <= most)
        size = svm->pages * CARD_PAGE;
    else if (has_size(&of_buffers, svm->pages = needed))
        outlast_cache(context, nanoseconds());
    void *memory = unguarded.clSVMAlloc(context, flags, size, alignment);
    pthread_mutex_unlock(&recycling_lock);
    if (memory)
        registry_add(&large_svm, &svm->record, memory);
    else
        free(svm);
    return memory;
}

static void CL_API_CALL free_svm(cl_context context, void *memory) {
    LargeSvm *svm = registry_find(&large_svm, memory);
    if (!svm) {
        unguarded.clSVMFree(context, memory);
        return;
    }
    registry_remove(&large_svm, &svm->record);
    pthread_mutex_lock(&recycling_lock);
    unguarded.clSVMFree(context, memory);
    add_size(&of_freed_svm, svm->pages);
    svm_freed_at = nanoseconds();
    pthread_mutex_unlock(&recycling_lock);
    free(svm);
}

typedef void(CL_CALLBACK *FreeFunction)(cl_command_queue, cl_uint, void **, void *);

static void CL_CALLBACK free_each(cl_command_queue queue, cl_uint count, void **pointers,
                                  void *context) {
    (void)queue;
    for (cl_uint i = 0; i < count; i++)
        free_svm(context, pointers[i]);
}

static cl_int CL_API_CALL enqueue_free(cl_command_queue queue, cl_uint count, void **pointers,
                                       FreeFunction function, void *user_data, cl_uint wait_count,
                                       const cl_event *wait_list, cl_event *event_out) {
    cl_context context = NULL;
    driver.clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof context, &context, NULL);
    if (!function && context && context_recycles_svm(context)) {
        function = free_each;
        user_data = context;
    }
    return unguarded.clEnqueueSVMFree(queue, count, pointers, function, user_data, wait_count,
                                      wait_list, event_out);
}

/* Whether it took the lock, which the caller holds until the buffer is made. */
static bool clear_way_for_buffer(cl_context context, size_t size) {
    size_t pages = cached_pages(context, size);
    if (!pages)
        return false;
    pthread_mutex_lock(&recycling_lock);
    add_size(&of_buffers, pages);
    if (has_size(&of_freed_svm, pages))
        outlast_cache(context, svm_freed_at);
    return true;
}

static cl_mem CL_API_CALL new_buffer(cl_context context, cl_mem_flags flags, size_t size,
                                     void *host, cl_int *status) {
    bool is_locked = clear_way_for_buffer(context, size);
    cl_mem buffer = unguarded.clCreateBuffer(context, flags, size, host, status);
    if (is_locked)
        pthread_mutex_unlock(&recycling_lock);
    return buffer;
}

static cl_mem CL_API_CALL new_buffer_with(cl_context context, const cl_mem_properties *properties,
                                          cl_mem_flags flags, size_t size, void *host,
                                          cl_int *status) {
    bool is_locked = clear_way_for_buffer(context, size);
    cl_mem buffer =
        unguarded.clCreateBufferWithProperties(context, properties, flags, size, host, status);
    if (is_locked)
        pthread_mutex_unlock(&recycling_lock);
    return buffer;
}

void recycling_install(cl_icd_dispatch *table) {
    const char *setting = getenv("R600_DEBUG");
    matches_exactly = setting && strstr(setting, "check_vm");
    unguarded = driver;
    table->clSVMAlloc = driver.clSVMAlloc = allocate_svm;
    table->clSVMFree = driver.clSVMFree = free_svm;
    table->clEnqueueSVMFree = enqueue_free;
    driver.clCreateBuffer = new_buffer;
    driver.clCreateBufferWithProperties = new_buffer_with;
}
