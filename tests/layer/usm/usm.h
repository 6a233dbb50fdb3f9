/* What the programs that use cl_intel_unified_shared_memory share. They know nothing of globargs.
 */
#include "host.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>
#include <unistd.h>

#define FUNCTIONS(X)                                                                               \
    X(host_alloc, clHostMemAllocINTEL)                                                             \
    X(device_alloc, clDeviceMemAllocINTEL)                                                         \
    X(shared_alloc, clSharedMemAllocINTEL)                                                         \
    X(mem_free, clMemFreeINTEL)                                                                    \
    X(blocking_free, clMemBlockingFreeINTEL)                                                       \
    X(alloc_info, clGetMemAllocInfoINTEL)                                                          \
    X(set_pointer, clSetKernelArgMemPointerINTEL)                                                  \
    X(copy, clEnqueueMemcpyINTEL)                                                                  \
    X(fill, clEnqueueMemFillINTEL)                                                                 \
    X(migrate, clEnqueueMigrateMemINTEL)                                                           \
    X(advise, clEnqueueMemAdviseINTEL)
#define DECLARE(name, function) static function##_fn name;
#define FETCH(name, function)                                                                      \
    EXPECT(!(name = clGetExtensionFunctionAddressForPlatform(platform, #function)), false);
FUNCTIONS(DECLARE)

typedef cl_uchar Byte;
typedef struct {
    Byte *to;
    const Byte *from;
} Link;

static cl_program program;

static void open_device(const char *path) {
    alarm(240);
    source = read_file(path);
    OK(clGetPlatformIDs(1, &platform, NULL));
    OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
    context = MADE(clCreateContext, NULL, 1, &device, NULL, NULL);
    queue = new_queue();
    program = built(from_source((char *)source.data));
}

static void fetch_functions(void) { FUNCTIONS(FETCH) }

static void set_up(const char *path) {
    open_device(path);
    fetch_functions();
}

#define SCENARIO(name) {#name, name}
typedef struct {
    const char *name;
    void (*run)(void);
} Scenario;

static void play(const Scenario *known, char **names, int count) {
    for (int i = 0; i < count; i++) {
        const Scenario *found = known;
        while (strcmp(found->name, names[i]))
            EXPECT(!(++found)->name, false);
        found->run();
    }
}

static void tear_down(void) {
    OK(clReleaseProgram(program));
    OK(clReleaseCommandQueue(queue));
    OK(clReleaseContext(context));
}

static void *on_host(size_t size) { return MADE(host_alloc, context, NULL, size, 0); }
static void *on_device(size_t size) { return MADE(device_alloc, context, device, NULL, size, 0); }
static void *shared(size_t size) { return MADE(shared_alloc, context, device, NULL, size, 0); }

static cl_kernel kernel_named(const char *name) { return MADE(clCreateKernel, program, name); }

static void allow_indirect(cl_kernel kernel) {
    const cl_bool yes = CL_TRUE;
    for (cl_uint name = CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL;
         name <= CL_KERNEL_EXEC_INFO_INDIRECT_SHARED_ACCESS_INTEL; name++)
        OK(clSetKernelExecInfo(kernel, name, sizeof yes, &yes));
}

static void set_mix(cl_kernel kernel, Byte *to, const Byte *from, Byte salt) {
    OK(set_pointer(kernel, 0, to));
    OK(set_pointer(kernel, 1, from));
    OK(clSetKernelArg(kernel, 2, 1, &salt));
}

static void launch(cl_command_queue on, cl_kernel kernel, size_t size, cl_event *event) {
    OK(clEnqueueNDRangeKernel(on, kernel, 1, NULL, &size, NULL, 0, NULL, event));
}

static void CL_CALLBACK raise_flag(cl_event event, cl_int state, void *flag) {
    (void)event;
    OK(state);
    *(atomic_bool *)flag = true;
}

enum { WAIT, FINISH, POLL, CALLBACK, MARKER, BLOCKING_COPY, BLOCKING_READ, BLOCKING_MAP, WAYS };

/* Learns that the command has ended. */
static void learn(int way, cl_event event) {
    cl_command_queue own = INFO(cl_command_queue, clGetEventInfo, event, CL_EVENT_COMMAND_QUEUE);
    cl_mem buffer = way >= BLOCKING_READ ? MADE(clCreateBuffer, context, 0, 1, NULL) : NULL;
    atomic_bool done = false;
    char plain[2] = {0};
    cl_event marker;
    switch (way) {
    case WAIT:
        OK(clWaitForEvents(1, &event));
        break;
    case FINISH:
        OK(clFinish(own));
        break;
    case POLL:
        while (INFO(cl_int, clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS))
            usleep(100);
        break;
    case CALLBACK:
        OK(clSetEventCallback(event, CL_COMPLETE, raise_flag, &done));
        for (OK(clFlush(own)); !done;)
            usleep(100);
        break;
    case MARKER:
        OK(clEnqueueMarkerWithWaitList(queue, 1, &event, &marker));
        OK(clWaitForEvents(1, &marker));
        OK(clReleaseEvent(marker));
        break;
    case BLOCKING_COPY:
        OK(copy(queue, CL_TRUE, plain, plain + 1, 1, 1, &event, NULL));
        break;
    case BLOCKING_READ:
        OK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, 1, plain, 1, &event, NULL));
        break;
    default:
        OK(clEnqueueUnmapMemObject(
            queue, buffer,
            MADE(clEnqueueMapBuffer, queue, buffer, CL_TRUE, CL_MAP_READ, 0, 1, 1, &event, NULL), 0,
            NULL, NULL));
    }
    if (buffer)
        OK(clReleaseMemObject(buffer));
}
