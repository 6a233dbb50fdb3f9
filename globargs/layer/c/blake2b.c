#include "blake2b.h"

#include <endian.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum { BLOCK = 128, UNKEYED = 0x01010000 };

static const uint64_t START[8] = {
    0x6a09e667f3bcc908, 0xbb67ae8584caa73b, 0x3c6ef372fe94f82b, 0xa54ff53a5f1d36f1,
    0x510e527fade682d1, 0x9b05688c2b3e6c1f, 0x1f83d9abfb41bd6b, 0x5be0cd19137e2179,
};

static const unsigned char SCHEDULE[10][16] = {
    {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15},
    {14, 10, 4, 8, 9, 15, 13, 6, 1, 12, 0, 2, 11, 7, 5, 3},
    {11, 8, 12, 0, 5, 2, 15, 13, 10, 14, 3, 6, 7, 1, 9, 4},
    {7, 9, 3, 1, 13, 12, 11, 14, 2, 6, 5, 10, 4, 0, 15, 8},
    {9, 0, 5, 7, 2, 4, 10, 15, 14, 1, 11, 12, 6, 8, 3, 13},
    {2, 12, 6, 10, 0, 11, 8, 3, 4, 13, 7, 5, 15, 14, 1, 9},
    {12, 5, 1, 15, 14, 13, 4, 10, 0, 7, 6, 3, 9, 2, 8, 11},
    {13, 11, 7, 14, 12, 1, 3, 9, 5, 0, 15, 4, 8, 6, 2, 10},
    {6, 15, 14, 9, 11, 3, 0, 8, 12, 2, 13, 7, 1, 4, 10, 5},
    {10, 2, 8, 4, 7, 6, 1, 5, 15, 11, 9, 14, 3, 12, 13, 0},
};

static uint64_t turned(uint64_t word, int bits) { return word >> bits | word << (64 - bits); }

/* A macro, since the layer is compiled with little optimisation. */
#define MIX(a, b, c, d, n)                                                                         \
    (v[a] += v[b] + words[order[n]], v[d] = turned(v[d] ^ v[a], 32),                               \
     v[c] += v[d], v[b] = turned(v[b] ^ v[c], 24),                                                 \
     v[a] += v[b] + words[order[n + 1]], v[d] = turned(v[d] ^ v[a], 16),                           \
     v[c] += v[d], v[b] = turned(v[b] ^ v[c], 63))

static void take_block(uint64_t state[8], const void *block, uint64_t counted, bool is_last) {
    uint64_t words[16], v[16];
    memcpy(words, block, BLOCK);
    for (int i = 0; i < 16; i++)
        words[i] = le64toh(words[i]);
    memcpy(v, state, sizeof START);
    memcpy(v + 8, START, sizeof START);
    v[12] ^= counted;
    v[14] ^= is_last ? UINT64_MAX : 0;
    for (int round = 0; round < 12; round++) {
        const unsigned char *order = SCHEDULE[round % 10];
        MIX(0, 4, 8, 12, 0), MIX(1, 5, 9, 13, 2), MIX(2, 6, 10, 14, 4), MIX(3, 7, 11, 15, 6);
        MIX(0, 5, 10, 15, 8), MIX(1, 6, 11, 12, 10), MIX(2, 7, 8, 13, 12), MIX(3, 4, 9, 14, 14);
    }
    for (int i = 0; i < 8; i++)
        state[i] ^= v[i] ^ v[i + 8];
}

void blake2b(const void *data, size_t size, unsigned char digest[DIGEST_SIZE]) {
    const unsigned char *bytes = data;
    uint64_t state[8];
    memcpy(state, START, sizeof state);
    state[0] ^= UNKEYED | DIGEST_SIZE;
    size_t done = 0;
    for (; size - done > BLOCK; done += BLOCK)
        take_block(state, bytes + done, done + BLOCK, false);

    unsigned char last[BLOCK] = {0};
    if (size)
        memcpy(last, bytes + done, size - done);
    take_block(state, last, size, true);
    for (int i = 0; i < DIGEST_SIZE; i++)
        digest[i] = (unsigned char)(state[i / 8] >> 8 * (i % 8));
}
