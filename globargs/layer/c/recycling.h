/* Keeping SVM and other buffers apart in radeonsi's cache of freed memory.
 *
 * The cache does not tell the two apart. A buffer that gets what was SVM has no address, and SVM
 * that gets what was a buffer crashes the driver when it is freed. Under the R600_DEBUG that `run`
 * sets, the cache matches only equal sizes. So SVM is given sizes that nothing else has: an odd
 * number of pages, unlike the driver's own memory, and not that of any buffer so far. A later
 * buffer that has such a size after all waits until the cache has dropped it.
 */
#pragma once

#include "driver.h"

/* It changes `driver` too, so that the layer's own memory is covered. */
void recycling_install(cl_icd_dispatch *table);
