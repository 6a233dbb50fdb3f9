#include "mirror.h"
#include "courier.h"

enum { LINE = 64, PAGE = 4096, BATCH = 2 << 20, FEW_RUNS = 32 };

struct Mirror {
    Courier *courier;
    char *base, *twin;
    size_t size;
    bool is_cleared; /* The other two copies start as zeros, and the card's as anything. */
};

static size_t least(size_t one, size_t other) { return one < other ? one : other; }

Mirror *mirror_create(cl_context context, cl_device_id device, char *base, size_t size,
                      cl_int *status) {
    Mirror *mirror = malloc(sizeof *mirror);
    char *twin = calloc(size, 1);
    *status = CL_OUT_OF_HOST_MEMORY;
    Courier *courier = mirror && twin ? courier_acquire(context, device, status) : NULL;
    if (!courier) {
        free(twin);
        free(mirror);
        return NULL;
    }
    *mirror = (Mirror){courier, base, twin, size, false};
    return mirror;
}

void mirror_destroy(Mirror *mirror) {
    courier_release(mirror->courier);
    free(mirror->twin);
    free(mirror);
}

/* The first stretch of pages in `rest` that the host has changed. Empty if there is none. */
static Range next_change(const Mirror *mirror, Range rest) {
    Range found = {rest.start, rest.start};
    while (found.end < rest.end && found.end - found.start < BATCH) {
        size_t size = least(PAGE, rest.end - found.end);
        bool same = !memcmp(mirror->base + found.end, mirror->twin + found.end, size);
        if (same && found.end > found.start)
            break;
        found.end += size;
        if (same)
            found.start = found.end;
    }
    return found;
}

/* How many stretches of bytes differ. `runs` gets them, unless they are more than it holds. */
static size_t find_runs(const char *old, const char *new, size_t size, Range runs[FEW_RUNS]) {
    size_t count = 0;
    for (size_t at = 0; at < size; at++) {
        if (old[at] == new[at])
            continue;
        if (count && runs[count - 1].end == at)
            runs[count - 1].end++;
        else if (count == FEW_RUNS)
            return count + 1;
        else
            runs[count++] = (Range){at, at + 1};
    }
    return count;
}

/* Leaves alone every byte that the host has not changed. */
static cl_int send_exactly(Mirror *mirror, Range range) {
    size_t size = range.end - range.start;
    char *to = mirror->base + range.start, *twin = mirror->twin + range.start;
    char *old = malloc(2 * size);
    if (!old)
        return CL_OUT_OF_HOST_MEMORY;
    char *new = old + size;
    memcpy(old, twin, size);
    memcpy(new, to, size);
    memcpy(twin, new, size);
    Range runs[FEW_RUNS];
    size_t count = find_runs(old, new, size, runs);
    cl_int status = count > FEW_RUNS ? courier_patch(mirror->courier, to, old, size) : CL_SUCCESS;
    for (Range *run = runs; count <= FEW_RUNS && !status && run < runs + count; run++)
        status = courier_write(mirror->courier, to + run->start, twin + run->start,
                               run->end - run->start);
    free(old);
    return status;
}

/* By way of the twin, since the host may be writing to the same pages. */
static cl_int send_whole(Mirror *mirror, Range range) {
    size_t size = range.end - range.start;
    memcpy(mirror->twin + range.start, mirror->base + range.start, size);
    return courier_write(mirror->courier, mirror->base + range.start, mirror->twin + range.start,
                         size);
}

cl_int mirror_send(Mirror *mirror, Range range, bool card_is_ahead) {
    bool has_sent = !mirror->is_cleared;
    cl_int status = has_sent ? courier_clear(mirror->courier, mirror->base, mirror->size) : 0;
    mirror->is_cleared = status == CL_SUCCESS;
    while (status == CL_SUCCESS) {
        Range change = next_change(mirror, range);
        if (change.start == change.end)
            break;
        status = card_is_ahead ? send_exactly(mirror, change) : send_whole(mirror, change);
        range.start = change.end;
        has_sent = true;
    }
    cl_int outcome = has_sent ? courier_wait(mirror->courier) : CL_SUCCESS;
    return status ? status : outcome;
}

/* A wider store could undo what the host is writing beside a byte. A branch would be slow. */
static void merge(char *host, const char *twin, const char *card, size_t size) {
    char unused;
    for (size_t at = 0; at < size; at++) {
        char *const places[] = {&unused, host + at};
        *(volatile char *)places[card[at] != twin[at]] = card[at];
    }
}

cl_int mirror_fetch(Mirror *mirror, Range range) {
    char *card = malloc(least(BATCH, range.end - range.start));
    cl_int status = card ? CL_SUCCESS : CL_OUT_OF_HOST_MEMORY;
    for (size_t start = range.start; status == CL_SUCCESS && start < range.end; start += BATCH) {
        size_t size = least(BATCH, range.end - start);
        char *host = mirror->base + start, *twin = mirror->twin + start;
        status = courier_read(mirror->courier, card, host, size);
        for (size_t at = 0; status == CL_SUCCESS && at < size; at += LINE) {
            size_t count = least(LINE, size - at);
            if (memcmp(card + at, twin + at, count)) {
                merge(host + at, twin + at, card + at, count);
                memcpy(twin + at, card + at, count);
            }
        }
    }
    free(card);
    return status;
}

cl_int mirror_fetch_whole(Mirror *mirror, Range range) {
    cl_int status = CL_SUCCESS;
    for (size_t start = range.start; status == CL_SUCCESS && start < range.end; start += BATCH) {
        size_t size = least(BATCH, range.end - start);
        status = courier_read(mirror->courier, mirror->twin + start, mirror->base + start, size);
        if (status == CL_SUCCESS)
            memcpy(mirror->base + start, mirror->twin + start, size);
    }
    return status;
}
