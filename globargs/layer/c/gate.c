#include "gate.h"

typedef struct Gate {
    struct Gate *next;
    cl_command_queue queue;
    cl_event reached, lifted;
    bool publishes;
    uint64_t joined_at;
} Gate;

typedef struct {
    Touch touch;
    bool card_is_ahead;
} Delivery;

static Gate *gates; /* Those not reached yet, newest first. The pending lock guards them. */
static _Atomic uint64_t now;

/* The host may write after it has enqueued a command, if the command is still held back: by a user
 * event, or by another command that writes to the host's copy. */
static atomic_size_t unset_events, host_writers;
static _Atomic uint64_t last_hold_ended_at;

static bool has_use(const Command *command, Use use) {
    for (const Touch *touch = command->touches; touch < command->touches + command->count; touch++)
        if (touch->use == use && (touch->region->mirror || use == WRITES_ON_HOST))
            return true;
    return false;
}

static void plan(Buffer *deliveries, const Touch *touch, uint64_t needed_at, uint64_t begun_at) {
    Region *region = touch->region;
    if (!region->mirror || touch->use >= READS_ON_HOST || region->sent_at >= needed_at)
        return;
    Delivery delivery = {*touch, region->writers || region->written.size};
    append(deliveries, &delivery, sizeof delivery);
    region->references += !deliveries->failed;
    if (touch->range.end - touch->range.start == region->size)
        region->sent_at = begun_at;
}

/* Takes the gate away from its commands, and gives what must be sent before they start. */
static Buffer let_through(Gate *gate) {
    Buffer deliveries = {0};
    pthread_mutex_lock(&pending_lock);
    Gate **link = &gates;
    while (*link != gate)
        link = &(*link)->next;
    *link = gate->next;
    uint64_t begun_at = ++now, needed_at = host_writers ? begun_at : last_hold_ended_at;
    if (needed_at < gate->joined_at)
        needed_at = gate->joined_at;
    for (Command *each = pending.next; each != &pending; each = each->next)
        for (size_t i = 0; each->gate == gate && i < each->count; i++)
            plan(&deliveries, &each->touches[i], needed_at, begun_at);
    for (Command *each = pending.next; each != &pending; each = each->next)
        if (each->gate == gate) {
            each->gate = NULL;
            for (size_t i = 0; i < each->count; i++)
                each->touches[i].region->writers += touch_writes_card(&each->touches[i]);
        }
    pthread_mutex_unlock(&pending_lock);
    return deliveries;
}

static cl_int deliver(Gate *gate) {
    pthread_mutex_lock(&moving);
    Buffer deliveries = let_through(gate);
    cl_int status = deliveries.failed ? CL_OUT_OF_HOST_MEMORY : CL_SUCCESS;
    for (size_t i = 0; i < deliveries.size / sizeof(Delivery); i++) {
        const Delivery *each = (Delivery *)deliveries.data + i;
        cl_int own =
            mirror_send(each->touch.region->mirror, each->touch.range, each->card_is_ahead);
        status = status ? status : own;
        region_release(each->touch.region);
    }
    pthread_mutex_unlock(&moving);
    free(deliveries.data);
    if (status != CL_SUCCESS)
        fprintf(stderr,
                "globargs: error: cannot send shared memory to the device (OpenCL error %d)\n",
                status);
    return status;
}

static void free_gate(Gate *gate) {
    if (gate->reached)
        driver.clReleaseEvent(gate->reached);
    if (gate->lifted)
        driver.clReleaseEvent(gate->lifted);
    free(gate);
}

static void CL_CALLBACK on_reached(cl_event event, cl_int state, void *data) {
    (void)event;
    Gate *gate = data;
    cl_int status = deliver(gate);
    if (status == CL_SUCCESS && gate->publishes)
        status = pending_publish();
    driver.clSetUserEventStatus(gate->lifted, status ? CL_OUT_OF_RESOURCES : state);
    free_gate(gate);
}

static cl_int enqueue_gate(Gate *gate, cl_context context, cl_uint wait_count,
                           const cl_event *wait_list) {
    cl_int status;
    gate->lifted = driver.clCreateUserEvent(context, &status);
    if (status == CL_SUCCESS)
        status =
            driver.clEnqueueMarkerWithWaitList(gate->queue, wait_count, wait_list, &gate->reached);
    return status ? status
                  : driver.clEnqueueBarrierWithWaitList(gate->queue, 1, &gate->lifted, NULL);
}

static cl_int admit_behind_new_gate(Command *command, cl_context context, bool publishes,
                                    cl_uint wait_count, const cl_event *wait_list) {
    Gate *gate = malloc(sizeof *gate);
    if (!gate)
        return CL_OUT_OF_HOST_MEMORY;
    *gate = (Gate){.queue = command->queue, .publishes = publishes, .joined_at = ++now};
    cl_int status = enqueue_gate(gate, context, wait_count, wait_list);
    if (status != CL_SUCCESS) {
        free_gate(gate);
        return status;
    }
    pthread_mutex_lock(&pending_lock);
    gate->next = gates;
    command->gate = gates = gate;
    pending_add(command);
    pthread_mutex_unlock(&pending_lock);
    status = driver.clSetEventCallback(gate->reached, CL_COMPLETE, on_reached, gate);
    if (status != CL_SUCCESS)
        on_reached(NULL, status, gate); /* The command fails, which is better than never ending. */
    return CL_SUCCESS;
}

/* False if that takes a new gate. */
static bool admit_as_things_are(Command *command, bool needs_gate) {
    pthread_mutex_lock(&pending_lock);
    Gate *gate = needs_gate && !unset_events && !host_writers ? gates : NULL;
    while (gate && gate->queue != command->queue)
        gate = gate->next;
    if (gate)
        gate->joined_at = ++now;
    command->gate = gate;
    if (gate || !needs_gate)
        pending_add(command);
    pthread_mutex_unlock(&pending_lock);
    return gate || !needs_gate;
}

cl_int gate_admit(Command *command, cl_context context, cl_uint wait_count,
                  const cl_event *wait_list) {
    bool writes_host = has_use(command, WRITES_ON_HOST);
    bool publishes = (writes_host || has_use(command, READS_ON_HOST)) && pending_host_is_behind();
    bool sends =
        has_use(command, READS) || has_use(command, WRITES) || has_use(command, OVERWRITES);
    cl_int status = !publishes && admit_as_things_are(command, sends)
                        ? CL_SUCCESS
                        : admit_behind_new_gate(command, context, publishes, wait_count, wait_list);
    host_writers += writes_host && status == CL_SUCCESS;
    return status;
}

static void note_hold_ended(void) {
    pthread_mutex_lock(&pending_lock);
    last_hold_ended_at = ++now;
    pthread_mutex_unlock(&pending_lock);
}

void gate_dismiss(Command *command) {
    if (has_use(command, WRITES_ON_HOST)) {
        note_hold_ended();
        host_writers--;
    }
    pending_end(command);
}

static cl_event CL_API_CALL create_user_event(cl_context context, cl_int *status) {
    cl_event event = driver.clCreateUserEvent(context, status);
    unset_events += event != NULL;
    return event;
}

static cl_int CL_API_CALL set_user_event(cl_event event, cl_int state) {
    note_hold_ended();
    cl_int status = driver.clSetUserEventStatus(event, state);
    unset_events -= status == CL_SUCCESS;
    return status;
}

void gate_install(cl_icd_dispatch *table) {
    table->clCreateUserEvent = create_user_event;
    table->clSetUserEventStatus = set_user_event;
}
