#include "child.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static bool starts_with(const char *text, const char *prefix) {
    return !strncmp(text, prefix, strlen(prefix));
}

static size_t length(char *const *list) {
    size_t count = 0;
    while (list && list[count])
        count++;
    return count;
}

char *child_setting(char *const *variables, const char *name) {
    for (; variables && *variables; variables++)
        if (starts_with(*variables, name) && (*variables)[strlen(name)] == '=')
            return strdup(*variables + strlen(name) + 1);
    return NULL;
}

char **child_environment(char *const *settings, const char *const *prefixes) {
    static const char for_helper[] = "GLOBARGS_LAYER_HELPER_";
    size_t own = length(settings), inherited = length(environ);
    char **chosen = calloc(own + inherited + 1, sizeof *chosen), **next = chosen;
    for (size_t i = 0; chosen && i < own; i++)
        if (starts_with(settings[i], for_helper))
            *next++ = strdup(settings[i] + strlen(for_helper));
    for (size_t i = 0; chosen && i < inherited; i++) {
        const char *const *prefix = prefixes;
        while (*prefix && !starts_with(environ[i], *prefix))
            prefix++;
        if (*prefix)
            *next++ = strdup(environ[i]);
    }
    return chosen;
}

int child_descriptor(int file) {
    if (file < 0 || file >= STREAMS)
        return file;
    int moved = fcntl(file, F_DUPFD_CLOEXEC, STREAMS);
    close(file);
    return moved;
}

int child_file(void) { return child_descriptor(memfd_create("globargs", MFD_CLOEXEC)); }

bool read_descriptor(int file, Buffer *buffer) {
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

int child_run(char *const *words, char *const *environment, const int streams[STREAMS]) {
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    int error = 0;
    for (int i = 0; !error && i < STREAMS; i++)
        error = streams[i] < 0 ? EMFILE : posix_spawn_file_actions_adddup2(&actions, streams[i], i);

    posix_spawnattr_t attributes;
    sigset_t all, none;
    sigfillset(&all);
    sigemptyset(&none);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK);

    pid_t child;
    if (!error)
        error = posix_spawn(&child, words[0], &actions, &attributes, words, environment);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    /* An application that ignores SIGCHLD, or reaps every child, takes the exit status. This
     * still returns only once the child has ended. */
    while (!error && waitpid(child, NULL, 0) < 0 && errno == EINTR)
        continue;
    return error;
}
