#include "printing.h"

/* The smallest size that radeonsi rounds up to that of rusticl's buffer, 1 MiB. */
enum { PRINT_BUFFER_SIZE = (3 << 18) + 4096 };

struct Printing {
    atomic_int references; /* One for clearing, and one for the launch. */
    cl_context context;
    cl_event cleared;
    cl_mem other_half;
};

static void printing_release(Printing *printing) {
    if (--printing->references || unloading)
        return;
    if (printing->other_half)
        driver.clReleaseMemObject(printing->other_half);
    driver.clReleaseEvent(printing->cleared);
    free(printing);
}

static cl_mem like_print_buffer(cl_context context, void *content) {
    cl_mem_flags flags = CL_MEM_ALLOC_HOST_PTR | (content ? CL_MEM_COPY_HOST_PTR : 0);
    return driver.clCreateBuffer(context, flags, PRINT_BUFFER_SIZE, content, NULL);
}

static void CL_CALLBACK on_queue_idle(cl_event event, cl_int state, void *data) {
    static char zeros[PRINT_BUFFER_SIZE];
    (void)event;
    (void)state;
    Printing *printing = data;
    printing->other_half = like_print_buffer(printing->context, NULL);
    cl_mem half = like_print_buffer(printing->context, zeros);
    if (half)
        driver.clReleaseMemObject(half);
    driver.clSetUserEventStatus(printing->cleared, CL_COMPLETE);
    printing_release(printing);
}

/* rusticl waits for a launch that prints in any case, so the pause before it costs little. */
Printing *printing_begin(cl_context context, cl_command_queue queue, cl_uint wait_count,
                         const cl_event *wait_list) {
    Printing *printing = malloc(sizeof *printing);
    cl_event cleared = printing ? driver.clCreateUserEvent(context, NULL) : NULL, idle = NULL;
    if (!cleared) {
        free(printing);
        return NULL;
    }
    *printing = (Printing){.references = 2, .context = context, .cleared = cleared};
    if (driver.clEnqueueMarkerWithWaitList(queue, wait_count, wait_list, &idle) ||
        driver.clEnqueueBarrierWithWaitList(queue, 1, &cleared, NULL) ||
        driver.clSetEventCallback(idle, CL_COMPLETE, on_queue_idle, printing))
        on_queue_idle(NULL, CL_COMPLETE, printing);
    if (idle)
        driver.clReleaseEvent(idle);
    return printing;
}

static void CL_CALLBACK on_printed(cl_event event, cl_int state, void *printing) {
    (void)event;
    (void)state;
    printing_release(printing);
}

void printing_end(Printing *printing, cl_event launch) {
    if (printing &&
        (!launch || driver.clSetEventCallback(launch, CL_COMPLETE, on_printed, printing)))
        printing_release(printing);
}
