/* Keeping the host's copy of an allocation and a card's copy in step, byte by byte.
 *
 * On a discrete card, SVM is two copies at one address. A third, the twin, holds what the two last
 * agreed on. A byte that differs from the twin was written on that side, and only such bytes are
 * changed on the other. So neither side can undo the other's work, and no page is ever protected.
 *
 * The driver's own migration is never used: it replaces a whole copy. Callers take turns.
 */
#pragma once

#include "driver.h"

typedef struct {
    size_t start, end;
} Range;

typedef struct Mirror Mirror;

/* `base` is fresh SVM, of a size that is a multiple of 16. */
Mirror *mirror_create(cl_context context, cl_device_id device, char *base, size_t size,
                      cl_int *status);
void mirror_destroy(Mirror *mirror);
/* `card_is_ahead` if the card's copy may hold writes that were not fetched, or be getting some. */
cl_int mirror_send(Mirror *mirror, Range range, bool card_is_ahead);
cl_int mirror_fetch(Mirror *mirror, Range range);
/* Quicker, for a range that the card wrote all of, so that the host cannot be at work in it. */
cl_int mirror_fetch_whole(Mirror *mirror, Range range);
