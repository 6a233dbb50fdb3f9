/* The starter: a small layer of its own, which `globargs env` names in OPENCL_LAYERS. In each
 * process it asks the installed globargs for the real layer and its settings, and hands over.
 *
 * A starter outlives upgrades. So later releases must keep what it calls: `permanent.answer` in
 * Python, and the functions of dispatch.h. */
#pragma once

#include "dispatch.h"
