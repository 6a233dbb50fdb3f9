/* SHA-256 (FIPS 180-4). A library would be one more thing to install, and to load into every
 * application. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum { DIGEST_SIZE = 32 };
void sha256(const void *data, size_t size, unsigned char digest[DIGEST_SIZE]);
