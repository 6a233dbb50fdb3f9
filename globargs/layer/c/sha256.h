/* SHA-256 (FIPS 180-4), the checksum of program binaries from the first two releases. */
#pragma once

#include "blake2b.h"

void sha256(const void *data, size_t size, unsigned char digest[DIGEST_SIZE]);
