/* What the layer makes true of a device or a platform, and so reports for it. */
#pragma once

#include "driver.h"

/* An extension function that the layer supplies for this platform, or NULL. */
void *offer_function(cl_platform_id platform, const char *name);
void offer_install(cl_icd_dispatch *table);
