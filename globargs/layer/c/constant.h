/* rusticl finds no specialisation constant in a module that SPIRV-Tools cannot decode, such as one
 * with a device_global. So the layer looks for itself. */
#pragma once

#include "wire.h"

/* In bytes. 0 if the module has no constant with this id. */
size_t constant_size(Buffer module, uint32_t id);
