#include "wire.h"

void *extend(Buffer *buffer, size_t size) {
    if (buffer->failed || size >= SIZE_MAX / 2 - buffer->size) {
        buffer->failed = true;
        return NULL;
    }
    size_t end = buffer->size + size;
    if (end >= buffer->capacity) {
        size_t capacity = end + end / 2 + 64;
        unsigned char *data = realloc(buffer->data, capacity);
        if (!data) {
            buffer->failed = true;
            return NULL;
        }
        buffer->data = data;
        buffer->capacity = capacity;
    }
    buffer->size = end;
    buffer->data[end] = 0; /* So that a buffer of text is a C string. */
    return buffer->data + end - size;
}

void append(Buffer *buffer, const void *data, size_t size) {
    void *room = extend(buffer, size);
    if (room && size)
        memcpy(room, data, size);
}

void store_number(unsigned char *field, uint64_t number, size_t width) {
    for (size_t i = 0; i < width; i++)
        field[i] = (unsigned char)(number >> 8 * i);
}

void put_number(Buffer *buffer, uint64_t number) {
    unsigned char field[8];
    store_number(field, number, sizeof field);
    append(buffer, field, sizeof field);
}

void put_bytes(Buffer *buffer, const void *data, size_t size) {
    put_number(buffer, size);
    append(buffer, data, size);
}

void put_text(Buffer *buffer, const char *text) { put_bytes(buffer, text, strlen(text)); }

Span take(Reader *reader, uint64_t size) {
    if (reader->failed || size > reader->rest.size) {
        *reader = (Reader){.failed = true};
        return reader->rest;
    }
    Span taken = {reader->rest.data, size};
    reader->rest = (Span){taken.data + size, reader->rest.size - size};
    return taken;
}

uint64_t take_number(Reader *reader) {
    Span field = take(reader, 8);
    uint64_t number = 0;
    for (size_t i = 0; i < field.size; i++)
        number |= (uint64_t)field.data[i] << 8 * i;
    return number;
}

Span take_bytes(Reader *reader) { return take(reader, take_number(reader)); }

const char *take_text(Reader *reader) {
    Span text = take_bytes(reader);
    if (text.size && !text.data[text.size - 1])
        return (const char *)text.data;
    *reader = (Reader){.failed = true};
    return "";
}
