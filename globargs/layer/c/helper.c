#include "helper.h"
#include "blake2b.h"
#include "child.h"
#include "device.h"
#include "worker.h"

#include <fcntl.h>
#include <unistd.h>

typedef struct {
    char *python, *script, *cache, *identity;
    char **environment; /* The helper's, ending with NULL. */
} Settings;

static Settings settings;

/* The helper loads the driver to compile source, and has to find the same devices. */
static const char *const FOR_DRIVER_IN_HELPER[] = {
    "RUSTICL_", "MESA_",  "AMD",    "GALLIUM_", "LP_",             "ZINK_", "VK_",
    "DRI_",     "LIBGL_", "__EGL_", "HOME=",    "XDG_CACHE_HOME=", NULL,
};

/* Copies them, since the application may change its environment later. */
bool helper_load_settings(char *const *variables) {
    if (!settings.python) {
        settings = (Settings){
            .python = child_setting(variables, "GLOBARGS_LAYER_PYTHON"),
            .script = child_setting(variables, "GLOBARGS_LAYER_SCRIPT"),
            .cache = child_setting(variables, "GLOBARGS_LAYER_CACHE"),
            .identity = child_setting(variables, "GLOBARGS_LAYER_IDENTITY"),
            .environment = child_environment(variables, FOR_DRIVER_IN_HELPER),
        };
    }
    return settings.python && settings.script && settings.cache && settings.identity &&
           settings.environment;
}

bool helper_made(const Entry *entry) { return !strcmp(entry->identity, settings.identity); }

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
    bool complete = devices && sizes && binaries &&
                    !driver.clGetProgramInfo(built, CL_PROGRAM_DEVICES, count * sizeof *devices,
                                             devices, NULL) &&
                    !driver.clGetProgramInfo(built, CL_PROGRAM_BINARY_SIZES, count * sizeof *sizes,
                                             sizes, NULL);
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
            blake2b(content.data, content.size, digest);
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

static Entry *from_helper(const unsigned char key[DIGEST_SIZE], const Buffer *request,
                          Buffer *log) {
    static const char damaged[] = "globargs: error: the helper's answer cannot be read; if "
                                  "globargs was upgraded, start the program again\n";
    char *words[] = {settings.python, "-I", "-S", settings.script, settings.cache, NULL};
    Buffer content = worker_ask(words, settings.environment, request, log);
    Entry *entry = entry_for(key, content);
    if (!entry && content.size)
        append(log, damaged, strlen(damaged));
    return entry;
}

Entry *helper_ask(const Buffer *request, Buffer *log) {
    if (request->failed) {
        static const char message[] = "globargs: error: out of memory\n";
        append(log, message, strlen(message));
        return NULL;
    }
    unsigned char key[DIGEST_SIZE];
    blake2b(request->data, request->size, key);
    Entry *entry = from_cache(key);
    size_t logged = log->size;
    if (!entry)
        entry = from_helper(key, request, log);
    if (entry || !log->failed)
        fputs(entry ? entry->notice : (char *)log->data + logged, stderr);
    return entry;
}
