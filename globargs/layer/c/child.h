/* Starting Python from inside an application, without disturbing either of them. */
#pragma once

#include "wire.h"

enum { STREAMS = 3 };

/* A copy of the value of `name` among `variables`, or NULL. */
char *child_setting(char *const *variables, const char *name);
/* What `settings` hold for the helper, and the application's variables that start with one of
 * `prefixes`. Each list ends with NULL. */
char **child_environment(char *const *settings, const char *const *prefixes);
/* Moves a new descriptor out of the way of the standard streams, which the application may have
 * closed. */
int child_descriptor(int file);
/* For a child's output. Unlike a pipe, a file in memory cannot fill up. */
int child_file(void);
/* Appends the whole of a regular file. */
bool read_descriptor(int file, Buffer *buffer);
/* Waits until it has ended. Returns an errno value. */
int child_run(char *const *words, char *const *environment, const int streams[STREAMS]);
