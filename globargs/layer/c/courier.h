/* A queue of the layer's own, for moving bytes to and from a card's copy of SVM. Nothing on it ever
 * waits for the application. */
#pragma once

#include "driver.h"

typedef struct Courier Courier;

/* There is one for each context and device, for as long as somebody holds it. */
Courier *courier_acquire(cl_context context, cl_device_id device, cl_int *status);
void courier_release(Courier *courier);
cl_int courier_read(Courier *courier, void *host, const void *card, size_t size);

/* These three are done once courier_wait has returned. */
cl_int courier_clear(Courier *courier, void *card, size_t size);
cl_int courier_write(Courier *courier, void *card, const void *host, size_t size);
/* `versions` is `size` old bytes and then `size` new ones. Only those that differ are written. */
cl_int courier_patch(Courier *courier, void *card, void *versions, size_t size);
cl_int courier_wait(Courier *courier);
