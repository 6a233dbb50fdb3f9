/* Helper processes that stay for the next request. Threads that ask at once get one each. */
#pragma once

#include "wire.h"

/* The answer of a helper that `words` start. If there is none, it is empty and `log` says why. */
Buffer worker_ask(char *const *words, char *const *environment, const Buffer *request, Buffer *log);
