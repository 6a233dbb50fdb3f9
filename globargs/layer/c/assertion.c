#include "assertion.h"
#include "device.h"

#include <inttypes.h>

/* DPC++'s AssertHappened. */
typedef struct {
    int32_t state;
    char expression[257], file[257], function[129];
    int32_t line;
    uint64_t global_id[3], local_id[3];
} Failure;

enum { RECORDED = 2 };

/* The last launch of one program on one queue. */
typedef struct Watch {
    struct Watch *next;
    Storage *storage;
    const void *failure;
    size_t size; /* A stack overflow has only the state, and the kernel prints the rest. */
    cl_command_queue queue;
    cl_event launch;
} Watch;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Watch *_Atomic watches;

static Watch *add(Storage *storage, const void *failure, size_t size, cl_command_queue queue) {
    cl_int status = CL_OUT_OF_HOST_MEMORY;
    if (!storage->courier)
        storage->courier = courier_acquire(storage->context, queue_device(queue), &status);
    Watch *watch = storage->courier ? malloc(sizeof *watch) : NULL;
    if (!watch) {
        fputs("globargs: warning: cannot watch a kernel's assertions: out of memory\n", stderr);
        return NULL;
    }
    storage->references++;
    *watch = (Watch){watches, storage, failure, size, queue, NULL};
    return watches = watch;
}

void assertion_watch(const Entry *entry, Storage *storage, cl_command_queue queue, cl_event launch) {
    const Variable *record = &entry->assertion;
    if ((record->size != sizeof(Failure) && record->size != sizeof(int32_t)) ||
        entry->memory != SVM)
        return;
    const Block *block = &storage->blocks[record->allocation];
    pthread_mutex_lock(&lock);
    Watch *watch = watches;
    while (watch && (watch->storage != storage || watch->queue != queue))
        watch = watch->next;
    if (watch)
        driver.clReleaseEvent(watch->launch);
    else
        watch = add(storage, (char *)block->svm + block->padding + record->offset, record->size,
                    queue);
    if (watch)
        driver.clRetainEvent(watch->launch = launch);
    pthread_mutex_unlock(&lock);
}

static void report(const Failure *failure) {
    const uint64_t *global = failure->global_id, *local = failure->local_id;
    fprintf(stderr,
            "%.256s:%d: %.128s: global id: [%" PRIu64 ",%" PRIu64 ",%" PRIu64 "], "
            "local id: [%" PRIu64 ",%" PRIu64 ",%" PRIu64 "] Assertion `%.256s` failed.\n",
            failure->file, failure->line, failure->function, global[0], global[1], global[2],
            local[0], local[1], local[2], failure->expression);
    fflush(stderr);
    abort();
}

static void conclude(Watch *watch) {
    Failure failure;
    cl_int status = courier_read(watch->storage->courier, &failure, watch->failure, watch->size);
    if (status != CL_SUCCESS)
        fprintf(stderr, "globargs: warning: cannot read a kernel's assertions (OpenCL error %d)\n",
                status);
    else if (watch->size == sizeof failure && failure.state == RECORDED)
        report(&failure);
    else if (watch->size < sizeof failure && failure.state) {
        fflush(stdout);
        abort();
    }
    driver.clReleaseEvent(watch->launch);
    storage_release(watch->storage);
    free(watch);
}

static bool has_ended(cl_event event) {
    cl_int state = CL_QUEUED;
    driver.clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL);
    return state <= CL_COMPLETE;
}

/* Under the lock, so that no thread goes on while another has yet to report. */
void assertion_check(void) {
    if (!watches || unloading)
        return;
    pthread_mutex_lock(&lock);
    Watch *first = watches;
    for (Watch **link = &first, *watch; (watch = *link);)
        if (has_ended(watch->launch)) {
            *link = watch->next;
            conclude(watch);
        } else {
            link = &watch->next;
        }
    watches = first;
    pthread_mutex_unlock(&lock);
}
