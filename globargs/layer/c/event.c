#include "event.h"
#include "device.h"
#include "pending.h"
#include "registry.h"

typedef void(CL_CALLBACK *Listener)(cl_event, cl_int, void *);

typedef struct {
    Listener notify;
    void *user_data;
    cl_event event;
    cl_int state;
} Callback;

typedef struct {
    Record record;
    atomic_size_t references;
    cl_command_type type;
} Label;

static Registry labels = {.lock = PTHREAD_RWLOCK_INITIALIZER};
static atomic_size_t label_count;
static _Thread_local unsigned callback_depth;

bool event_in_callback(void) { return callback_depth; }

static Label *label_of(cl_event event) {
    return label_count ? registry_find(&labels, event) : NULL;
}

cl_int event_label(cl_int status, const cl_event *event, cl_command_type type) {
    Label *label = status == CL_SUCCESS && event ? malloc(sizeof *label) : NULL;
    if (label) {
        *label = (Label){.references = 1, .type = type};
        label_count++;
        registry_add(&labels, &label->record, *event);
    }
    return status;
}

static cl_int CL_API_CALL retain_event(cl_event event) {
    Label *label = label_of(event);
    if (label)
        label->references++;
    return driver.clRetainEvent(event);
}

static cl_int CL_API_CALL release_event(cl_event event) {
    Label *label = label_of(event);
    if (label && !--label->references) {
        registry_remove(&labels, &label->record);
        label_count--;
        free(label);
    }
    return driver.clReleaseEvent(event);
}

/* For a call that may have told the application something, even if it failed. */
static cl_int learnt(cl_int status) {
    cl_int own = pending_publish();
    return status ? status : own;
}

static cl_command_queue queue_of(cl_event event) {
    cl_command_queue queue = NULL;
    driver.clGetEventInfo(event, CL_EVENT_COMMAND_QUEUE, sizeof queue, &queue, NULL);
    return queue;
}

static cl_int CL_API_CALL query_event(cl_event event, cl_event_info name, size_t room, void *out,
                                      size_t *size_out) {
    const Label *label = name == CL_EVENT_COMMAND_TYPE ? label_of(event) : NULL;
    if (label)
        return answer(&label->type, sizeof label->type, room, out, size_out);
    cl_int status = driver.clGetEventInfo(event, name, room, out, size_out), state;
    if (status || name != CL_EVENT_COMMAND_EXECUTION_STATUS || !out)
        return status;
    memcpy(&state, out, sizeof state);
    /* chipStar's hipEventQuery never flushes, so on rusticl a loop that polls it would never end.
     */
    if (state == CL_QUEUED && device_is_rusticl(queue_device(queue_of(event))))
        return driver.clFlush(queue_of(event));
    return state <= CL_RUNNING ? pending_publish() : status;
}

static cl_int CL_API_CALL query_times(cl_event event, cl_profiling_info name, size_t room,
                                      void *out, size_t *size_out) {
    return learnt(driver.clGetEventProfilingInfo(event, name, room, out, size_out));
}

static cl_int CL_API_CALL wait_for(cl_uint count, const cl_event *events) {
    return learnt(driver.clWaitForEvents(count, events));
}

static cl_int CL_API_CALL finish(cl_command_queue queue) { return learnt(driver.clFinish(queue)); }

static void CL_CALLBACK call(cl_event trigger, cl_int trigger_state, void *data) {
    (void)trigger;
    (void)trigger_state;
    Callback callback = *(Callback *)data;
    free(data);
    cl_int status = pending_publish();
    callback_depth++;
    callback.notify(callback.event, status ? status : callback.state, callback.user_data);
    callback_depth--;
    driver.clReleaseEvent(callback.event);
}

/* chipStar sets a callback on every launch. To publish for each would move the memory each time,
 * so they wait for the launches that the device already has. */
static void CL_CALLBACK on_state(cl_event event, cl_int state, void *data) {
    Callback *callback = data;
    callback->event = event;
    callback->state = state;
    driver.clRetainEvent(event);
    cl_event later = state == CL_COMPLETE && pending_host_is_behind()
                         ? pending_last_submitted(queue_of(event))
                         : NULL;
    if (!later || driver.clSetEventCallback(later, CL_COMPLETE, call, callback))
        call(event, state, callback);
    if (later)
        driver.clReleaseEvent(later);
}

static cl_int CL_API_CALL set_callback(cl_event event, cl_int state, Listener notify,
                                       void *user_data) {
    if (!notify || !region_count)
        return driver.clSetEventCallback(event, state, notify, user_data);
    Callback *callback = malloc(sizeof *callback);
    if (!callback)
        return CL_OUT_OF_HOST_MEMORY;
    *callback = (Callback){.notify = notify, .user_data = user_data};
    cl_int status = driver.clSetEventCallback(event, state, on_state, callback);
    if (status != CL_SUCCESS)
        free(callback);
    return status;
}

void event_install(cl_icd_dispatch *table) {
    table->clRetainEvent = retain_event;
    table->clReleaseEvent = release_event;
    table->clGetEventInfo = query_event;
    table->clGetEventProfilingInfo = query_times;
    table->clWaitForEvents = wait_for;
    table->clFinish = finish;
    table->clSetEventCallback = set_callback;
}
