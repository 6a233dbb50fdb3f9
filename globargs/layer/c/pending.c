#include "pending.h"
#include "assertion.h"

pthread_mutex_t moving = PTHREAD_MUTEX_INITIALIZER, pending_lock = PTHREAD_MUTEX_INITIALIZER;
Command pending = {.previous = &pending, .next = &pending};

typedef struct {
    Range range;
    bool is_whole;
} Written;

static Buffer stale;         /* References to the regions that have `written` ranges. */
static atomic_size_t behind; /* Those, the ones being fetched, and the commands that are ahead. */
static atomic_bool has_lost_track; /* For lack of memory. */

bool pending_host_is_behind(void) { return behind || has_lost_track; }

void pending_add(Command *command) {
    for (const Touch *touch = command->touches; touch < command->touches + command->count; touch++)
        command->is_ahead |= touch_writes_card(touch);
    behind += command->is_ahead;
    command->previous = pending.previous;
    command->next = &pending;
    pending.previous = pending.previous->next = command;
}

static void note_written(Region *region, Written new) {
    Buffer *written = &region->written;
    if (!written->size) {
        append(&stale, &region, sizeof region);
        region->references += !stale.failed;
        behind += !stale.failed;
    }
    const Written *last = written->size ? (Written *)(written->data + written->size) - 1 : NULL;
    if (!last || new.range.start < last->range.start || new.range.end > last->range.end)
        append(written, &new, sizeof new);
    if (stale.failed || written->failed)
        has_lost_track = true;
}

static void note_end(Command *command) {
    if (!command->is_ahead)
        return;
    for (const Touch *touch = command->touches; touch < command->touches + command->count; touch++)
        if (touch_writes_card(touch) && !command->gate) {
            touch->region->writers--;
            bool is_whole = touch->use == OVERWRITES && command->event;
            if (!touch->region->is_freed)
                note_written(touch->region, (Written){touch->range, is_whole});
        }
    command->is_ahead = false;
    behind--;
}

void pending_end(Command *command) {
    pthread_mutex_lock(&pending_lock);
    note_end(command);
    command->previous->next = command->next;
    command->next->previous = command->previous;
    pthread_mutex_unlock(&pending_lock);
    for (size_t i = 0; i < command->count; i++)
        region_release(command->touches[i].region);
    if (command->event && !unloading)
        driver.clReleaseEvent(command->event);
    free(command);
}

static bool uses(const Command *command, const Region *region) {
    for (size_t i = 0; i < command->count; i++)
        if (command->touches[i].region == region)
            return true;
    return false;
}

static void forget_written(Region *region) {
    Region **first = (Region **)stale.data;
    for (size_t i = 0; region->written.size && i < stale.size / sizeof region; i++)
        if (first[i] == region) {
            stale.size -= sizeof region;
            first[i] = first[stale.size / sizeof region];
            region->references--;
            behind--;
            return;
        }
}

static cl_int wait_for_users(const Region *region) {
    Buffer users = {0};
    pthread_mutex_lock(&pending_lock);
    for (const Command *each = pending.next; each != &pending; each = each->next)
        if (each->event && uses(each, region)) {
            append(&users, &each->event, sizeof each->event);
            if (!users.failed)
                driver.clRetainEvent(each->event);
        }
    pthread_mutex_unlock(&pending_lock);
    cl_event *events = (cl_event *)users.data;
    size_t count = users.size / sizeof *events;
    if (count)
        driver.clWaitForEvents(count, events); /* One that failed has ended too. */
    for (size_t i = 0; i < count; i++)
        driver.clReleaseEvent(events[i]);
    free(events);
    return users.failed ? CL_OUT_OF_HOST_MEMORY : CL_SUCCESS;
}

cl_int pending_free(Region *region, bool waits) {
    pthread_mutex_lock(&pending_lock);
    forget_written(region);
    pthread_mutex_unlock(&pending_lock);
    cl_int status = waits ? wait_for_users(region) : CL_SUCCESS;
    region_release(region);
    return waits && status == CL_SUCCESS ? pending_publish() : status;
}

static cl_int state_of(const Command *command) {
    cl_int state = CL_QUEUED;
    if (command->event && !command->gate)
        driver.clGetEventInfo(command->event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state,
                              &state, NULL);
    return state;
}

/* The driver wakes those who wait for a command before it calls pending_end. */
static void note_ends(void) {
    for (Command *each = pending.next; each != &pending; each = each->next)
        if (each->is_ahead && state_of(each) <= CL_COMPLETE)
            note_end(each);
}

/* Whole ranges first, and each kind by its start. */
static int in_order(const void *one, const void *other) {
    const Written *first = one, *second = other;
    if (first->is_whole != second->is_whole)
        return second->is_whole - first->is_whole;
    return (first->range.start > second->range.start) - (first->range.start < second->range.start);
}

static cl_int fetch(Region *region) {
    pthread_mutex_lock(&pending_lock);
    Written *all = (Written *)region->written.data;
    size_t count = region->written.size / sizeof *all;
    region->written = (Buffer){0};
    pthread_mutex_unlock(&pending_lock);
    if (count)
        qsort(all, count, sizeof *all, in_order);
    cl_int status = CL_SUCCESS;
    for (size_t i = 0; status == CL_SUCCESS && i < count;) {
        bool is_whole = all[i].is_whole;
        Range joined = all[i++].range;
        for (; i < count && all[i].is_whole == is_whole && all[i].range.start <= joined.end; i++)
            if (all[i].range.end > joined.end)
                joined.end = all[i].range.end;
        status = (is_whole ? mirror_fetch_whole : mirror_fetch)(region->mirror, joined);
    }
    free(all);
    return status;
}

cl_int pending_publish(void) {
    assertion_check();
    if (!pending_host_is_behind())
        return CL_SUCCESS;
    pthread_mutex_lock(&moving);
    pthread_mutex_lock(&pending_lock);
    note_ends();
    Region **regions = (Region **)stale.data;
    size_t count = stale.size / sizeof *regions;
    stale = (Buffer){0};
    pthread_mutex_unlock(&pending_lock);
    cl_int status = has_lost_track ? CL_OUT_OF_HOST_MEMORY : CL_SUCCESS;
    for (size_t i = 0; i < count; i++) {
        cl_int own = fetch(regions[i]);
        status = status ? status : own;
        region_release(regions[i]);
        behind--;
    }
    pthread_mutex_unlock(&moving);
    free(regions);
    if (status == CL_SUCCESS)
        return status;
    fprintf(stderr,
            "globargs: error: cannot fetch shared memory from the device (OpenCL error %d)\n",
            status);
    return CL_OUT_OF_RESOURCES;
}

cl_event pending_last_submitted(cl_command_queue queue) {
    cl_event found = NULL;
    pthread_mutex_lock(&pending_lock);
    bool has_work = stale.size;
    for (const Command *each = pending.previous; each != &pending && !(found && has_work);
         each = each->previous) {
        cl_int state = each->is_ahead && each->queue == queue ? state_of(each) : CL_QUEUED;
        has_work |= state <= CL_COMPLETE;
        if (!found && (state == CL_SUBMITTED || state == CL_RUNNING))
            found = each->event;
    }
    if (found && has_work)
        driver.clRetainEvent(found);
    pthread_mutex_unlock(&pending_lock);
    return has_work ? found : NULL;
}
