/* The extension's functions against its specification: `api kernels.cl SCENARIO...`. */
#include "usm.h"

#include <signal.h>
#include <sys/resource.h>

#define FAILS(wanted, function, ...)                                                               \
    ({                                                                                             \
        cl_int status_ = 1;                                                                        \
        EXPECT(function(__VA_ARGS__, &status_) != NULL, false);                                    \
        EXPECT(status_, wanted);                                                                   \
    })
#define FLAGS(flags) ((cl_mem_properties_intel[]){CL_MEM_ALLOC_FLAGS_INTEL, flags, 0})
#define ABOUT(type, pointer, name)                                                                 \
    (long)INFO(type, alloc_info, context, pointer, CL_MEM_ALLOC_##name)

static void *(*const ALLOCATORS[])(size_t) = {on_host, on_device, shared};

static void offer(void) {
    char names[8192];
    OK(clGetDeviceInfo(device, CL_DEVICE_EXTENSIONS, sizeof names, names, NULL));
    EXPECT(!strstr(names, " cl_intel_unified_shared_memory"), false);
    OK(clGetPlatformInfo(platform, CL_PLATFORM_EXTENSIONS, sizeof names, names, NULL));
    EXPECT(!strstr(names, " cl_intel_unified_shared_memory"), false);
    bool is_cpu =
        INFO(cl_device_type, clGetDeviceInfo, device, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU;
    /* Access and atomics; and access at the same time as the host, where there is one copy. */
    const long wanted[] = {is_cpu ? 7 : 3, 3, is_cpu ? 7 : 3, 0, 0};
    for (int i = 0; i < 5; i++)
        EXPECT(
            INFO(cl_bitfield, clGetDeviceInfo, device, CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL + i),
            wanted[i]);
}

static void allocating(void) {
    const cl_bitfield near = CL_MEM_ALLOC_INITIAL_PLACEMENT_HOST_INTEL,
                      far = CL_MEM_ALLOC_INITIAL_PLACEMENT_DEVICE_INTEL;
    const cl_mem_properties_intel unknown[] = {0x1234, 0, 0},
                                  twice[] = {CL_MEM_ALLOC_FLAGS_INTEL, 0, CL_MEM_ALLOC_FLAGS_INTEL,
                                             0, 0};
    size_t largest = INFO(cl_ulong, clGetDeviceInfo, device, CL_DEVICE_MAX_MEM_ALLOC_SIZE);
    FAILS(CL_INVALID_CONTEXT, host_alloc, NULL, NULL, 1, 0);
    FAILS(CL_INVALID_DEVICE, device_alloc, context, NULL, NULL, 1, 0);
    FAILS(CL_INVALID_DEVICE, shared_alloc, context, (cl_device_id)queue, NULL, 1, 0);
    FAILS(CL_INVALID_VALUE, host_alloc, context, NULL, 1, 24);
    FAILS(CL_INVALID_VALUE, host_alloc, context, NULL, 1, 1 << 30);
    FAILS(CL_INVALID_PROPERTY, host_alloc, context, unknown, 1, 0);
    FAILS(CL_INVALID_PROPERTY, host_alloc, context, twice, 1, 0);
    FAILS(CL_INVALID_PROPERTY, host_alloc, context, FLAGS(near), 1, 0);
    FAILS(CL_INVALID_PROPERTY, device_alloc, context, device, FLAGS(far), 1, 0);
    FAILS(CL_INVALID_PROPERTY, shared_alloc, context, device, FLAGS(near | far), 1, 0);
    FAILS(CL_INVALID_BUFFER_SIZE, shared_alloc, context, NULL, NULL, 0, 0);
    FAILS(CL_INVALID_BUFFER_SIZE, device_alloc, context, device, NULL, largest + 1, 0);
    FAILS(CL_INVALID_BUFFER_SIZE, host_alloc, context, NULL, SIZE_MAX, 0);

    Byte *loose = MADE(shared_alloc, context, NULL, FLAGS(far), 5, 8192);
    EXPECT((uintptr_t)loose % 8192, 0);
    EXPECT(ABOUT(cl_bitfield, loose, FLAGS_INTEL), far);
    EXPECT(ABOUT(cl_device_id, loose, DEVICE_INTEL), 0);
    EXPECT(mem_free(NULL, loose), CL_INVALID_CONTEXT);
    EXPECT(mem_free(context, loose + 1), CL_INVALID_VALUE);
    EXPECT(blocking_free(context, &largest), CL_INVALID_VALUE);
    OK(mem_free(context, NULL));
    OK(mem_free(context, loose));
    EXPECT(mem_free(context, loose), CL_INVALID_VALUE);
}

static void queries(void) {
    cl_context other = MADE(clCreateContext, NULL, 1, &device, NULL, NULL);
    for (int kind = 0; kind < 3; kind++) {
        Byte *base = ALLOCATORS[kind](100), *last = base + 99;
        EXPECT(ABOUT(cl_uint, last, TYPE_INTEL), CL_MEM_TYPE_HOST_INTEL + kind);
        EXPECT(ABOUT(void *, last, BASE_PTR_INTEL), (long)base);
        EXPECT(ABOUT(size_t, last, SIZE_INTEL), 100);
        EXPECT(ABOUT(cl_device_id, last, DEVICE_INTEL), kind ? (long)device : 0);
        EXPECT(ABOUT(cl_uint, last + 1, TYPE_INTEL), CL_MEM_TYPE_UNKNOWN_INTEL);
        EXPECT(ABOUT(size_t, &kind, SIZE_INTEL), 0);
        EXPECT(INFO(size_t, alloc_info, other, base, CL_MEM_ALLOC_SIZE_INTEL), 0);
        EXPECT(mem_free(other, base), CL_INVALID_VALUE);
        EXPECT(alloc_info(context, base, 0x1234, 0, NULL, NULL), CL_INVALID_VALUE);
        EXPECT(alloc_info(context, base, CL_MEM_ALLOC_SIZE_INTEL, 1, &kind, NULL),
               CL_INVALID_VALUE);
        EXPECT(alloc_info(NULL, base, CL_MEM_ALLOC_SIZE_INTEL, 0, NULL, NULL), CL_INVALID_CONTEXT);
        OK(blocking_free(context, base));
        EXPECT(ABOUT(void *, base, BASE_PTR_INTEL), 0);
    }
    OK(clReleaseContext(other));
}

static void has_type(cl_int status, cl_event *event, cl_command_type type) {
    OK(status);
    EXPECT(INFO(cl_command_type, clGetEventInfo, *event, CL_EVENT_COMMAND_TYPE), type);
    OK(clReleaseEvent(*event));
}

static void commands(void) {
    enum { SIZE = 5 * 128 };
    Byte pattern[256], seen[SIZE];
    for (int i = 0; i < 256; i++)
        pattern[i] = i + 1;
    for (int kind = 0; kind < 3; kind++) {
        Byte *at = ALLOCATORS[kind](SIZE);
        cl_event event, wrong = (cl_event)queue;
        for (size_t width = 1; width <= 128; width *= 2) {
            has_type(fill(queue, at, pattern + width, width, SIZE, 0, NULL, &event), &event,
                     CL_COMMAND_MEMFILL_INTEL);
            has_type(copy(queue, CL_TRUE, seen, at, SIZE, 0, NULL, &event), &event,
                     CL_COMMAND_MEMCPY_INTEL);
            for (size_t i = 0; i < SIZE; i++)
                EXPECT(seen[i], pattern[width + i % width]);
            EXPECT(kind != 1 && memcmp(seen, at, SIZE), false);
        }
        has_type(migrate(queue, at, SIZE, 0, 0, NULL, &event), &event, CL_COMMAND_MIGRATEMEM_INTEL);
        has_type(advise(queue, at, SIZE, 0, 0, NULL, &event), &event, CL_COMMAND_MEMADVISE_INTEL);
        OK(fill(queue, at, pattern, 4, 0, 0, NULL, NULL));
        OK(copy(queue, CL_TRUE, seen, at, 0, 0, NULL, NULL));

        EXPECT(fill(NULL, at, pattern, 4, 4, 0, NULL, NULL), CL_INVALID_COMMAND_QUEUE);
        EXPECT(fill(queue, NULL, pattern, 4, 4, 0, NULL, NULL), CL_INVALID_VALUE);
        EXPECT(fill(queue, at, NULL, 4, 4, 0, NULL, NULL), CL_INVALID_VALUE);
        EXPECT(fill(queue, at + 2, pattern, 4, 4, 0, NULL, NULL), CL_INVALID_VALUE);
        EXPECT(fill(queue, at, pattern, 3, 6, 0, NULL, NULL), CL_INVALID_VALUE);
        EXPECT(fill(queue, at, pattern, 4, 6, 0, NULL, NULL), CL_INVALID_VALUE);
        EXPECT(fill(queue, at, pattern, 256, 256, 0, NULL, NULL), CL_INVALID_VALUE);
        EXPECT(fill(queue, at, pattern, 1, SIZE + 1, 0, NULL, NULL), CL_INVALID_VALUE);
        EXPECT(fill(queue, at, pattern, 4, 4, 1, NULL, NULL), CL_INVALID_EVENT_WAIT_LIST);
        EXPECT(copy(NULL, CL_TRUE, seen, at, 1, 0, NULL, NULL), CL_INVALID_COMMAND_QUEUE);
        EXPECT(copy(queue, CL_TRUE, NULL, at, 1, 0, NULL, NULL), CL_INVALID_VALUE);
        EXPECT(copy(queue, CL_TRUE, at, NULL, 1, 0, NULL, NULL), CL_INVALID_VALUE);
        EXPECT(copy(queue, CL_TRUE, seen, at + 1, SIZE, 0, NULL, NULL), CL_INVALID_VALUE);
        EXPECT(copy(queue, CL_TRUE, at, at + 1, 2, 0, NULL, NULL), CL_MEM_COPY_OVERLAP);
        EXPECT(copy(queue, CL_TRUE, seen, at, 1, 1, &wrong, NULL), CL_INVALID_EVENT_WAIT_LIST);
        EXPECT(migrate(queue, at, 1, 1 << 9, 0, NULL, NULL), CL_INVALID_VALUE);
        EXPECT(migrate(NULL, at, 1, 0, 0, NULL, NULL), CL_INVALID_COMMAND_QUEUE);
        EXPECT(advise(queue, at, 1, 77, 0, NULL, NULL), CL_INVALID_VALUE);
        OK(blocking_free(context, at));
    }
}

static void arguments(void) {
    cl_kernel mix = kernel_named("mix"), from_one = kernel_named("from_one");
    Byte *array = shared(4);
    EXPECT(set_pointer(NULL, 0, array), CL_INVALID_KERNEL);
    EXPECT(set_pointer(mix, 3, array), CL_INVALID_ARG_INDEX);
    EXPECT(set_pointer(mix, 2, array), CL_INVALID_ARG_VALUE);
    OK(set_pointer(mix, 0, NULL));
    EXPECT(clSetKernelExecInfo(mix, CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL, 1, array),
           CL_INVALID_VALUE);
    EXPECT(clSetKernelExecInfo(mix, CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL, 8, NULL), CL_INVALID_VALUE);

    /* Any value is valid, such as that of an array which counts from one. A clone keeps it. */
    memcpy(array, "abcd", 4);
    OK(set_pointer(from_one, 0, (void *)((uintptr_t)array - 1)));
    cl_kernel clone = MADE(clCloneKernel, from_one);
    launch(queue, clone, 4, NULL);
    OK(clFinish(queue));
    OK(memcmp(array, "bcde", 4));

    cl_kernel count = kernel_named("count");
    int *total = on_host(sizeof *total);
    *total = 1000;
    OK(set_pointer(count, 0, total));
    launch(queue, count, 300, NULL);
    OK(blocking_free(context, array));
    OK(clFinish(queue));
    EXPECT(*total, 1300);
    OK(mem_free(context, total));
    OK(clReleaseKernel(mix) | clReleaseKernel(from_one) | clReleaseKernel(clone) |
       clReleaseKernel(count));
}

static void on_fault(int number) { _exit(number); }

static void system_calls(void) {
    signal(SIGSEGV, on_fault);
    cl_kernel from_one = kernel_named("from_one");
    Byte *text = shared(4), seen[4];
    int ends[2];
    OK(pipe(ends));
    OK(set_pointer(from_one, 0, text));
    for (int way = 0; way < WAYS; way++) {
        cl_event done;
        EXPECT(write(ends[1], (Byte[]){way, 1, 2, way}, 4), 4);
        EXPECT(read(ends[0], text, 4), 4);
        launch(queue, from_one, 3, &done);
        learn(way, done);
        EXPECT(write(ends[1], text, 4), 4);
        EXPECT(read(ends[0], seen, 4), 4);
        OK(memcmp(seen, (Byte[]){way, 2, 3, way + 1}, 4));
        OK(clReleaseEvent(done));
    }
    EXPECT(signal(SIGSEGV, SIG_DFL) == on_fault, true);
    OK(mem_free(context, text));
    OK(clReleaseKernel(from_one));
}

/* The host fills one buffer and reads the last results while a launch on the other is under way. */
static void double_buffering(void) {
    enum { SIZE = 6000, ROUNDS = 6 };
    cl_kernel mix = kernel_named("mix");
    Byte *in[] = {on_host(SIZE), on_host(SIZE)}, *out[] = {on_host(SIZE), on_host(SIZE)};
    cl_event done[2];
    for (int round = 0; round < ROUNDS + 2; round++) {
        int side = round % 2;
        if (round >= 2) {
            OK(clWaitForEvents(1, &done[side]) | clReleaseEvent(done[side]));
            for (int i = 0; i < SIZE; i++)
                EXPECT(out[side][i], (Byte)(3 * (round - 2) + i + 7));
        }
        if (round >= ROUNDS)
            continue;
        for (int i = 0; i < SIZE; i++)
            in[side][i] = i, out[side][i] = round;
        set_mix(mix, out[side], in[side], 7);
        launch(queue, mix, SIZE, &done[side]);
        OK(clFlush(queue));
    }
    for (int side = 0; side < 2; side++)
        OK(mem_free(context, in[side]) | mem_free(context, out[side]));
    OK(clReleaseKernel(mix));
}

static void *let_go_later(void *event) {
    usleep(20000);
    OK(clSetUserEventStatus(event, CL_COMPLETE));
    return NULL;
}

static void freeing_in_use(void) {
    cl_kernel mix = kernel_named("mix");
    for (int way = 0; way < 4; way++) {
        Byte *from = (way & 2 ? on_device : shared)(1), *to = shared(1);
        cl_event held = MADE(clCreateUserEvent, context), done;
        *to = 0;
        OK(fill(queue, from, "\5", 1, 1, 1, &held, NULL));
        set_mix(mix, to, from, 1);
        launch(queue, mix, 1, &done);
        pthread_t thread;
        OK(pthread_create(&thread, NULL, let_go_later, held));
        OK((way & 1 ? blocking_free : mem_free)(context, from));
        if (!(way & 1))
            OK(clFinish(queue));
        EXPECT(*to, 6);
        OK(pthread_join(thread, NULL));
        OK(clReleaseEvent(held) | clReleaseEvent(done) | mem_free(context, to));
    }
    OK(clReleaseKernel(mix));
}

static void failed_event(void) {
    Byte *bytes = shared(1), seen;
    cl_command_queue doomed = new_queue();
    cl_event failed = MADE(clCreateUserEvent, context), done;
    *bytes = 9;
    OK(fill(doomed, bytes, "\1", 1, 1, 1, &failed, &done));
    OK(clSetUserEventStatus(failed, -1));
    EXPECT(clWaitForEvents(1, &done), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    EXPECT(copy(doomed, CL_TRUE, &seen, bytes, 1, 1, &failed, NULL),
           CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    OK(copy(queue, CL_TRUE, &seen, bytes, 1, 0, NULL, NULL));
    EXPECT(seen, 9);
    OK(clReleaseEvent(failed) | clReleaseEvent(done) | clReleaseCommandQueue(doomed));
    OK(blocking_free(context, bytes));
}

/* The process may map no more, as under `ulimit -v`. */
static void out_of_memory(void) {
    struct rlimit before;
    OK(getrlimit(RLIMIT_AS, &before));
    unsigned long pages;
    FILE *sizes = fopen("/proc/self/statm", "r");
    EXPECT(fscanf(sizes, "%lu", &pages), 1);
    fclose(sizes);
    /* The driver's threads may allocate meanwhile, so there is room for half the request. */
    rlim_t limit = pages * sysconf(_SC_PAGESIZE) + (1 << 25);
    OK(setrlimit(RLIMIT_AS, &(struct rlimit){limit, before.rlim_max}));
    cl_int status;
    void *refused = shared_alloc(context, device, NULL, 1 << 26, 0, &status);
    OK(setrlimit(RLIMIT_AS, &before));
    EXPECT(!refused && (status == CL_OUT_OF_RESOURCES || status == CL_OUT_OF_HOST_MEMORY), true);
    OK(mem_free(context, shared(1 << 26)));
}

static void two_devices(void) {
    cl_device_id both[2];
    OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &both[0], NULL));
    OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_GPU, 1, &both[1], NULL));
    cl_context wide = MADE(clCreateContext, NULL, 2, both, NULL, NULL);
    cl_command_queue queues[2];
    for (int i = 0; i < 2; i++)
        queues[i] = MADE(clCreateCommandQueueWithProperties, wide, both[i], NULL);
    for (int i = 0; i < 2; i++) {
        Byte *bytes = MADE(host_alloc, wide, NULL, 2, 0);
        Byte *far = MADE(device_alloc, wide, both[i], NULL, 2, 0), seen[2];
        memcpy(bytes, "ab", 2);
        OK(copy(queues[i], CL_TRUE, far, bytes, 2, 0, NULL, NULL));
        OK(fill(queues[!i], far, "c", 1, 1, 0, NULL, NULL) | clFinish(queues[!i]));
        OK(copy(queues[i], CL_TRUE, bytes, far, 2, 0, NULL, NULL));
        OK(memcmp(bytes, "cb", 2));
        EXPECT(copy(queues[!i], CL_TRUE, seen, bytes, 2, 0, NULL, NULL), CL_INVALID_OPERATION);
        FAILS(CL_INVALID_HOST_PTR, clCreateBuffer, wide, CL_MEM_USE_HOST_PTR, 2, bytes);
        cl_mem buffer = MADE(clCreateBuffer, wide, CL_MEM_READ_WRITE, 2, NULL);
        EXPECT(clEnqueueReadBuffer(queues[i], buffer, CL_TRUE, 0, 2, far, 0, NULL, NULL),
               i ? CL_INVALID_VALUE : CL_SUCCESS);
        OK(clReleaseMemObject(buffer) | blocking_free(wide, bytes) | blocking_free(wide, far));
    }
    OK(clReleaseCommandQueue(queues[0]) | clReleaseCommandQueue(queues[1]) |
       clReleaseContext(wide));
}

/* The test counts the bytes that move in each step. */
static void moving(void) {
    enum { SIZE = 1 << 16 };
    cl_kernel mix = kernel_named("mix");
    Byte *watched = shared(SIZE), *other = shared(1);
    printf("host memory %p %d\n", watched, SIZE);
    allow_indirect(mix);
    memset(watched, 1, SIZE);
    mark("step unused");
    set_mix(mix, other, other, 1);
    launch(queue, mix, 1, NULL);
    OK(clFinish(queue));
    mark("step read");
    set_mix(mix, other, watched, 1);
    launch(queue, mix, 1, NULL);
    OK(clFinish(queue));
    mark("step written");
    watched[0] = 2;
    set_mix(mix, watched, other, 1);
    for (int i = 0; i < 50; i++) {
        launch(queue, mix, 1, NULL);
        OK(clFlush(queue));
    }
    OK(clFinish(queue));
    mark("step waited");
    OK(clFinish(queue));
    mark("step filled");
    OK(fill(queue, watched + 100, "", 1, 10, 0, NULL, NULL));
    OK(clFinish(queue));
    OK(mem_free(context, watched) | mem_free(context, other));
    OK(clReleaseKernel(mix));
}

static const Scenario SCENARIOS[] = {
    SCENARIO(offer),          SCENARIO(allocating),   SCENARIO(queries),
    SCENARIO(commands),       SCENARIO(arguments),    SCENARIO(system_calls),
    SCENARIO(freeing_in_use), SCENARIO(failed_event), SCENARIO(double_buffering),
    SCENARIO(out_of_memory),  SCENARIO(moving),       SCENARIO(two_devices),
    {0},
};

int main(int count, char **words) {
    set_up(words[1]);
    play(SCENARIOS, words + 2, count - 2);
    OK(clFinish(queue));
    tear_down();
    return 0;
}
