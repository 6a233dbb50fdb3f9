/* The flat encoding that the layer and its helper share: 64-bit little-endian numbers, and byte
 * strings that start with their length. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const unsigned char *data;
    size_t size;
} Span;

typedef struct {
    unsigned char *data;
    size_t size, capacity;
    bool failed; /* Out of memory. Later writes do nothing. */
} Buffer;

typedef struct {
    Span rest;
    bool failed; /* Out of bounds. Later reads give zeros. */
} Reader;

void *extend(Buffer *buffer, size_t size);
void append(Buffer *buffer, const void *data, size_t size);
void put_number(Buffer *buffer, uint64_t number);
void put_bytes(Buffer *buffer, const void *data, size_t size);
void put_text(Buffer *buffer, const char *text);
void store_number(unsigned char *field, uint64_t number, size_t width);
Span take(Reader *reader, uint64_t size);
uint64_t take_number(Reader *reader);
Span take_bytes(Reader *reader);
const char *take_text(Reader *reader);
