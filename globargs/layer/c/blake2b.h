/* BLAKE2b (RFC 7693) with a 256-bit digest. Each start hashes every module, which takes SHA-256
 * three times as long. A library would be one more thing to load into every application. */
#pragma once

#include <stddef.h>

enum { DIGEST_SIZE = 32 };
void blake2b(const void *data, size_t size, unsigned char digest[DIGEST_SIZE]);
