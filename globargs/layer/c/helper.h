/* Getting an entry: from the cache, or else from the helper, in a process of its own. */
#pragma once

#include "entry.h"

typedef enum { FROM_SOURCE, FROM_IL, FROM_BINARY, FROM_LINK, FOR_VARIANT, FOR_FOOTPRINTS } Origin;

/* Only the first call counts. False if a setting is missing. */
bool helper_load_settings(char *const *variables);
/* Whether this very globargs made it, with these settings. */
bool helper_made(const Entry *entry);
Buffer helper_start_request(cl_program_binary_type wanted, Origin origin, cl_uint count,
                            const cl_device_id *devices);
/* The driver's own binary, which holds the SPIR-V however the program was made. */
void helper_put_binary(Buffer *request, cl_program built, cl_device_id device);
/* The cached answer, or else the helper's. If there is neither, `log` gets the reason. */
Entry *helper_ask(const Buffer *request, Buffer *log);
