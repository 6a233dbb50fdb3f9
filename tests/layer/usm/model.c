/* Random work on USM, compared with the same work on plain arrays:
 * `model kernels.cl SEED STEPS THREADS`.
 *
 * Allocations are cut into slots of an odd size. Commands and the host take turns on each slot, and
 * on nothing larger, so that they are often at work side by side within one word. Threads share the
 * allocations and the queues, and each has slots of its own. */
#include "usm.h"

enum { ALLOCATIONS = 6, SLOTS = 12, SLOT = 397, QUEUES = 3, LINKS = 4096, MOST_HELD = 4 };

typedef struct {
    Byte *bytes, expected[SLOT];
    bool is_on_device;
    cl_event last; /* The last command that used it, unless the host knows that it has ended. */
} Slot;

typedef struct {
    unsigned seed, number;
    cl_kernel mix, linked, by_value;
    Link *links;
    size_t link_count, held_count;
    cl_event held[MOST_HELD];
} Worker;

static Slot slots[ALLOCATIONS * SLOTS];
static cl_command_queue queues[QUEUES];
static unsigned steps, thread_count;

static unsigned below(Worker *worker, unsigned limit) { return rand_r(&worker->seed) % limit; }

static Slot *pick(Worker *worker, const Slot *other, bool for_host) {
    for (;;) {
        unsigned index = below(worker, ALLOCATIONS * SLOTS);
        Slot *slot = &slots[index];
        if (index % thread_count == worker->number && slot != other &&
            !(for_host && slot->is_on_device))
            return slot;
    }
}

static void let_go(Worker *worker) {
    while (worker->held_count) {
        cl_event event = worker->held[--worker->held_count];
        OK(clSetUserEventStatus(event, CL_COMPLETE));
        OK(clReleaseEvent(event));
    }
}

static void set_last(Slot *slot, cl_event event) {
    if (event)
        OK(clRetainEvent(event));
    if (slot->last)
        OK(clReleaseEvent(slot->last));
    slot->last = event;
}

static void take(Worker *worker, Slot *slot) {
    if (slot->last) {
        let_go(worker);
        learn(below(worker, WAYS), slot->last);
        set_last(slot, NULL);
    }
}

static void scribble(Worker *worker, Slot *slot) {
    /* Zeros, and every other byte, are what a comparison of copies would get wrong. */
    unsigned stride = 1 + below(worker, 3), range = below(worker, 3) ? 256 : 2;
    for (size_t i = below(worker, SLOT); i < SLOT; i += stride)
        slot->bytes[i] = slot->expected[i] = below(worker, range);
}

static void check(Worker *worker, Slot *slot) {
    Byte seen[SLOT];
    take(worker, slot);
    if (slot->is_on_device) {
        let_go(worker);
        OK(copy(queue, CL_TRUE, seen, slot->bytes, SLOT, 0, NULL, NULL));
    }
    for (size_t i = 0; i < SLOT; i++)
        EXPECT((slot->is_on_device ? seen : slot->bytes)[i], slot->expected[i]);
}

static cl_kernel prepare_mix(Worker *worker, Link link, Byte salt) {
    unsigned way = below(worker, 4);
    if (way >= 2 || worker->link_count == LINKS) {
        set_mix(worker->mix, link.to, link.from, salt);
        return worker->mix;
    }
    cl_kernel kernel = way ? worker->linked : worker->by_value;
    Link *stored = &worker->links[worker->link_count++];
    *stored = link;
    OK(way ? set_pointer(kernel, 0, stored) : clSetKernelArg(kernel, 0, sizeof link, &link));
    OK(clSetKernelArg(kernel, 1, 1, &salt));
    if (!way)
        OK(clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL, sizeof link, &link));
    return kernel;
}

static void command(Worker *worker) {
    enum { FILL, COPY, THROUGH_BUFFER, PREFETCH, KINDS = 8 };
    unsigned kind = below(worker, KINDS);
    Slot *to = pick(worker, NULL, kind == THROUGH_BUFFER);
    Slot *from = pick(worker, to, kind == THROUGH_BUFFER);
    cl_command_queue on = queues[below(worker, QUEUES)];
    cl_event waits[3], done, staged;
    cl_uint count = 0;
    if (to->last)
        waits[count++] = to->last;
    if (from->last)
        waits[count++] = from->last;
    bool is_held = worker->held_count < MOST_HELD && !below(worker, 8);
    if (is_held)
        waits[count++] = worker->held[worker->held_count++] = MADE(clCreateUserEvent, context);
    const cl_event *list = count ? waits : NULL;
    Byte salt = below(worker, 256);
    size_t start = below(worker, 2) ? 0 : below(worker, SLOT), size = SLOT - start;
    Link link = {to->bytes + start, from->bytes + start};

    if (kind == FILL) {
        OK(fill(on, link.to, &salt, 1, size, count, list, &done));
    } else if (kind == COPY) {
        OK((salt & 1 ? copy : clEnqueueSVMMemcpy)(on, CL_FALSE, link.to, link.from, size, count,
                                                  list, &done));
    } else if (kind == THROUGH_BUFFER) {
        cl_mem buffer = MADE(clCreateBuffer, context, 0, size, NULL);
        OK(clEnqueueWriteBuffer(on, buffer, CL_FALSE, 0, size, link.from, count, list, &staged));
        OK(clEnqueueReadBuffer(on, buffer, CL_FALSE, 0, size, link.to, 1, &staged, &done));
        OK(clReleaseEvent(staged));
        OK(clReleaseMemObject(buffer));
    } else if (kind == PREFETCH) {
        OK(migrate(on, link.to, size, salt & CL_MIGRATE_MEM_OBJECT_HOST, count, list, &done));
    } else {
        OK(clEnqueueNDRangeKernel(on, prepare_mix(worker, link, salt), 1, NULL, &size, NULL, count,
                                  list, &done));
    }
    if (!below(worker, 3))
        OK(clFlush(on));
    if (is_held && !from->last && !from->is_on_device) {
        usleep(below(worker, 2000));
        scribble(worker, from);
    }
    for (size_t i = start; kind != PREFETCH && i < SLOT; i++)
        to->expected[i] = kind == FILL     ? salt
                          : kind < PREFETCH ? from->expected[i]
                                            : to->expected[i] * 3 + from->expected[i] + salt;
    set_last(to, done);
    set_last(from, done);
    OK(clReleaseEvent(done));
}

static void *work(void *data) {
    Worker *worker = data;
    worker->mix = kernel_named("mix");
    worker->linked = kernel_named("mix_linked");
    worker->by_value = kernel_named("mix_by_value");
    allow_indirect(worker->linked);
    worker->links = shared(LINKS * sizeof(Link));
    for (unsigned step = 0; step < steps; step++) {
        unsigned choice = below(worker, 10);
        Slot *slot = pick(worker, NULL, choice);
        if (choice <= 1 || (choice <= 4 && !slot->last))
            check(worker, slot);
        if (choice >= 1 && choice <= 4 && !slot->last)
            scribble(worker, slot);
        if (choice > 4)
            command(worker);
    }
    for (unsigned i = worker->number; i < ALLOCATIONS * SLOTS; i += thread_count)
        check(worker, &slots[i]);
    OK(mem_free(context, worker->links));
    OK(clReleaseKernel(worker->mix));
    OK(clReleaseKernel(worker->linked));
    OK(clReleaseKernel(worker->by_value));
    return NULL;
}

int main(int count, char **words) {
    EXPECT(count, 5);
    set_up(words[1]);
    steps = atoi(words[3]);
    thread_count = atoi(words[4]);
    for (int i = 0; i < QUEUES; i++) {
        cl_queue_properties any_order[] = {CL_QUEUE_PROPERTIES,
                                           CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, 0};
        queues[i] = MADE(clCreateCommandQueueWithProperties, context, device, i ? NULL : any_order);
    }
    void *(*const allocators[])(size_t) = {on_host, shared, on_device};
    for (int i = 0; i < ALLOCATIONS; i++) {
        Byte *base = allocators[i % 3](SLOTS * SLOT);
        for (int k = 0; k < SLOTS; k++)
            slots[i * SLOTS + k] = (Slot){.bytes = base + k * SLOT, .is_on_device = i % 3 == 2};
        if (i % 3 == 2)
            OK(fill(queue, base, "", 1, SLOTS * SLOT, 0, NULL, NULL));
        else
            memset(base, 0, SLOTS * SLOT);
    }
    OK(clFinish(queue));
    pthread_t threads[thread_count];
    Worker workers[thread_count];
    for (unsigned i = 0; i < thread_count; i++) {
        workers[i] = (Worker){.seed = atoi(words[2]) * 16 + i, .number = i};
        OK(pthread_create(&threads[i], NULL, work, &workers[i]));
    }
    for (unsigned i = 0; i < thread_count; i++)
        OK(pthread_join(threads[i], NULL));
    for (int i = 0; i < ALLOCATIONS; i++)
        OK(blocking_free(context, slots[i * SLOTS].bytes));
    for (int i = 0; i < QUEUES; i++)
        OK(clReleaseCommandQueue(queues[i]));
    tear_down();
    return 0;
}
