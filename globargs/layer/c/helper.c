#include "helper.h"
#include "device.h"
#include "sha256.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { STREAMS = 3 };

typedef struct {
    char *python, *script, *cache, *identity;
    char **environment; /* The helper's, ending with NULL. */
} Settings;

static Settings settings;

static char *setting(const char *variable) {
    const char *value = getenv(variable);
    return value ? strdup(value) : NULL;
}

/* The helper loads the driver to compile source, and has to find the same devices. */
static bool configures_driver(const char *variable) {
    static const char *const prefixes[] = {
        "RUSTICL_", "MESA_", "AMD",    "GALLIUM_", "LP_",   "ZINK_",
        "VK_",      "DRI_",  "LIBGL_", "__EGL_",   "HOME=", "XDG_CACHE_HOME=",
    };
    for (size_t i = 0; i < sizeof prefixes / sizeof *prefixes; i++)
        if (!strncmp(variable, prefixes[i], strlen(prefixes[i])))
            return true;
    return false;
}

static char **helper_environment(void) {
    static const char prefix[] = "GLOBARGS_LAYER_HELPER_";
    size_t count = 0;
    while (environ && environ[count])
        count++;
    char **chosen = calloc(count + 1, sizeof *chosen), **next = chosen;
    for (size_t i = 0; chosen && i < count; i++)
        if (!strncmp(environ[i], prefix, strlen(prefix)))
            *next++ = strdup(environ[i] + strlen(prefix));
        else if (configures_driver(environ[i]))
            *next++ = strdup(environ[i]);
    return chosen;
}

/* Copies them, since the application may change its environment later. */
bool helper_load_settings(void) {
    if (!settings.python) {
        settings = (Settings){
            .python = setting("GLOBARGS_LAYER_PYTHON"),
            .script = setting("GLOBARGS_LAYER_SCRIPT"),
            .cache = setting("GLOBARGS_LAYER_CACHE"),
            .identity = setting("GLOBARGS_LAYER_IDENTITY"),
            .environment = helper_environment(),
        };
    }
    return settings.python && settings.script && settings.cache && settings.identity &&
           settings.environment;
}

Buffer helper_start_request(cl_program_binary_type wanted, Origin origin, cl_uint count,
                            const cl_device_id *devices) {
    Buffer request = {0};
    put_text(&request, settings.identity);
    put_number(&request, wanted);
    put_number(&request, origin);
    devices_describe(&request, count, devices);
    return request;
}

void helper_put_binary(Buffer *request, cl_program built, cl_device_id device) {
    cl_uint count = 0;
    driver.clGetProgramInfo(built, CL_PROGRAM_NUM_DEVICES, sizeof count, &count, NULL);
    cl_device_id *devices = calloc(count, sizeof *devices);
    size_t *sizes = calloc(count, sizeof *sizes);
    unsigned char **binaries = calloc(count, sizeof *binaries);
    bool complete =
        devices && sizes && binaries &&
        !driver.clGetProgramInfo(built, CL_PROGRAM_DEVICES, count * sizeof *devices, devices, NULL) &&
        !driver.clGetProgramInfo(built, CL_PROGRAM_BINARY_SIZES, count * sizeof *sizes, sizes, NULL);
    for (cl_uint i = 0; complete && i < count; i++)
        complete = (binaries[i] = malloc(sizes[i] + 1));
    complete = complete && !driver.clGetProgramInfo(built, CL_PROGRAM_BINARIES,
                                                    count * sizeof *binaries, binaries, NULL);
    for (cl_uint i = 0; binaries && i < count; i++) {
        if (complete && devices[i] == device)
            put_bytes(request, binaries[i], sizes[i]);
        free(binaries[i]);
    }
    request->failed |= !complete;
    free(devices);
    free(sizes);
    free(binaries);
}

/* Appends the whole of a regular file. */
static bool read_descriptor(int file, Buffer *buffer) {
    struct stat status;
    if (fstat(file, &status) || !S_ISREG(status.st_mode))
        return false;
    unsigned char *room = extend(buffer, status.st_size);
    for (off_t done = 0; room && done < status.st_size;) {
        ssize_t count = pread(file, room + done, status.st_size - done, done);
        if (count > 0)
            done += count;
        else if (!count || errno != EINTR)
            return false;
    }
    return room != NULL;
}

static bool read_file(const char *path, Buffer *buffer) {
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return false;
    bool complete = read_descriptor(file, buffer);
    close(file);
    return complete;
}

/* Whether the included files are as they were, and those that would hide them are still absent. */
static bool is_fresh(const Entry *entry) {
    Reader files = {.rest = entry->files};
    bool fresh = true;
    while (fresh && files.rest.size) {
        const char *path = take_text(&files);
        Span expected = take_bytes(&files);
        Buffer content = {0};
        if (read_file(path, &content)) {
            unsigned char digest[DIGEST_SIZE];
            sha256(content.data, content.size, digest);
            fresh = expected.size == DIGEST_SIZE && !memcmp(expected.data, digest, DIGEST_SIZE);
        } else {
            fresh = !expected.size;
        }
        free(content.data);
    }
    return fresh && !files.failed;
}

/* Consumes `content`. */
static Entry *entry_for(const unsigned char key[DIGEST_SIZE], Buffer content) {
    Entry *entry = entry_read((Span){content.data, content.size});
    free(content.data);
    if (entry && !memcmp(entry->key.data, key, DIGEST_SIZE))
        return entry;
    entry_free(entry);
    return NULL;
}

static Entry *from_cache(const unsigned char key[DIGEST_SIZE]) {
    char name[2 * DIGEST_SIZE + 1], *path;
    for (int i = 0; i < DIGEST_SIZE; i++)
        snprintf(name + 2 * i, 3, "%02x", key[i]);
    if (asprintf(&path, "%s/%s", settings.cache, name) < 0)
        return NULL;
    Buffer content = {0};
    if (!read_file(path, &content))
        content.size = 0;
    free(path);
    Entry *entry = entry_for(key, content);
    if (entry && is_fresh(entry))
        return entry;
    entry_free(entry);
    return NULL;
}

/* Files in memory, unlike pipes, can neither fill up nor raise SIGPIPE in the application. */
static int open_stream(void) {
    int file = memfd_create("globargs", MFD_CLOEXEC);
    if (file < 0 || file >= STREAMS)
        return file;
    int moved = fcntl(file, F_DUPFD_CLOEXEC, STREAMS); /* The application closed its own. */
    close(file);
    return moved;
}

/* Returns an errno value. */
static int run_helper(const int streams[STREAMS], const Buffer *request) {
    for (size_t done = 0; done < request->size;) {
        ssize_t count = pwrite(streams[0], request->data + done, request->size - done, done);
        if (count >= 0)
            done += count;
        else if (errno != EINTR)
            return errno;
    }
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int i = 0; i < STREAMS; i++)
        posix_spawn_file_actions_adddup2(&actions, streams[i], i);

    posix_spawnattr_t attributes;
    sigset_t all, none;
    sigfillset(&all);
    sigemptyset(&none);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK);

    char *words[] = {settings.python, "-I", "-S", settings.script, settings.cache, NULL};
    pid_t child;
    int error = posix_spawn(&child, words[0], &actions, &attributes, words, settings.environment);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    /* An application that ignores SIGCHLD, or reaps every child, takes the exit status. This
     * still returns only once the child has ended, and its answer carries a checksum. */
    while (!error && waitpid(child, NULL, 0) < 0 && errno == EINTR)
        continue;
    return error;
}

static Entry *from_helper(const unsigned char key[DIGEST_SIZE], const Buffer *request,
                          Buffer *log) {
    int streams[STREAMS], error = 0;
    for (int i = 0; i < STREAMS; i++)
        if ((streams[i] = open_stream()) < 0)
            error = errno;
    if (!error)
        error = run_helper(streams, request);
    Buffer content = {0};
    if (error || !read_descriptor(streams[1], &content))
        content.size = 0;
    Entry *entry = entry_for(key, content);
    if (!entry) {
        const char *parts[] = {"globargs: error: ", settings.python,
                               " gave no answer: ", error ? strerror(error) : "it ended early",
                               "\n"};
        for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
            append(log, parts[i], strlen(parts[i]));
        read_descriptor(streams[2], log);
    }
    for (int i = 0; i < STREAMS; i++)
        if (streams[i] >= 0)
            close(streams[i]);
    return entry;
}

Entry *helper_ask(const Buffer *request, Buffer *log) {
    if (request->failed) {
        static const char message[] = "globargs: error: out of memory\n";
        append(log, message, strlen(message));
        return NULL;
    }
    unsigned char key[DIGEST_SIZE];
    sha256(request->data, request->size, key);
    Entry *entry = from_cache(key);
    size_t logged = log->size;
    if (!entry)
        entry = from_helper(key, request, log);
    if (entry || !log->failed)
        fputs(entry ? entry->notice : (char *)log->data + logged, stderr);
    return entry;
}
