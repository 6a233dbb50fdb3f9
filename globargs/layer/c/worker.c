#include "worker.h"
#include "child.h"

#include <errno.h>
#include <stdatomic.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    int number;
    struct stat identity;
} Descriptor;

typedef struct {
    Descriptor socket, errors;
    pid_t owner;
} Worker;

/* Taken and put back without a lock, which a fork could leave held. */
static _Atomic(Worker *) idle[16];
enum { PLACES = sizeof idle / sizeof *idle };

static Descriptor remember(int number) {
    Descriptor descriptor = {.number = number};
    fstat(number, &descriptor.identity);
    return descriptor;
}

/* The application may have closed it, and opened something else under that number. */
static bool is_still_ours(const Descriptor *descriptor) {
    struct stat now;
    return !fstat(descriptor->number, &now) && now.st_dev == descriptor->identity.st_dev &&
           now.st_ino == descriptor->identity.st_ino;
}

/* A helper ends once its socket is closed. */
static void dismiss(Worker *worker) {
    if (worker && is_still_ours(&worker->socket))
        close(worker->socket.number);
    if (worker && is_still_ours(&worker->errors))
        close(worker->errors.number);
    free(worker);
}

static Worker *take_idle(void) {
    for (size_t i = 0; i < PLACES; i++) {
        Worker *worker = atomic_exchange(&idle[i], NULL);
        if (worker && worker->owner == getpid() && is_still_ours(&worker->socket))
            return worker;
        dismiss(worker);
    }
    return NULL;
}

static void keep(Worker *worker) {
    for (size_t i = 0; worker && i < PLACES; i++)
        worker = atomic_exchange(&idle[i], worker);
    dismiss(worker);
}

/* The process that we start leaves the helper behind as an orphan, so that an application which
 * waits for all its children does not wait for it. Returns an errno value. */
static int start(Worker *worker, char *const *words, char *const *environment) {
    int ends[2] = {-1, -1};
    int error = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) ? errno : 0;
    int ours = child_descriptor(ends[0]), theirs = child_descriptor(ends[1]), errors = child_file();
    *worker = (Worker){remember(ours), remember(errors), getpid()};
    if (!error)
        error = child_run(words, environment, (int[]){theirs, errors, errors});
    close(theirs);
    return error;
}

static bool send_all(int socket, const unsigned char *data, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t count = send(socket, data + done, size - done, MSG_NOSIGNAL);
        if (count >= 0)
            done += count;
        else if (errno != EINTR)
            return false;
    }
    return true;
}

static bool receive_all(int socket, unsigned char *data, size_t size) {
    for (size_t done = 0; data && done < size;) {
        ssize_t count = recv(socket, data + done, size - done, 0);
        if (count > 0)
            done += count;
        else if (!count || errno != EINTR)
            return false;
    }
    return data != NULL;
}

/* A request comes with the working directory, where included files are looked for. */
static bool exchange(const Worker *worker, const Buffer *request, Buffer *answer) {
    int socket = worker->socket.number;
    char *folder = getcwd(NULL, 0);
    Buffer start = {0};
    put_text(&start, folder ? folder : "");
    put_number(&start, request->size);
    unsigned char field[8];
    bool is_done = !start.failed && send_all(socket, start.data, start.size) &&
                   send_all(socket, request->data, request->size) &&
                   receive_all(socket, field, sizeof field);
    size_t size = is_done ? take_number(&(Reader){.rest = {field, sizeof field}}) : 0;
    is_done = is_done && receive_all(socket, extend(answer, size), size);
    if (!is_done)
        answer->size = 0;
    free(folder);
    free(start.data);
    return is_done;
}

Buffer worker_ask(char *const *words, char *const *environment, const Buffer *request,
                  Buffer *log) {
    Buffer answer = {0};
    Worker *worker = take_idle();
    if (worker && exchange(worker, request, &answer)) {
        keep(worker);
        return answer;
    }
    dismiss(worker); /* It may have ended while it was idle. */
    worker = malloc(sizeof *worker);
    int error = worker ? start(worker, words, environment) : ENOMEM;
    if (!error && exchange(worker, request, &answer)) {
        keep(worker);
        return answer;
    }
    const char *parts[] = {"globargs: error: ", words[0],
                           " gave no answer: ", error ? strerror(error) : "it ended early", "\n"};
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
        append(log, parts[i], strlen(parts[i]));
    if (worker)
        read_descriptor(worker->errors.number, log);
    dismiss(worker);
    return answer;
}
