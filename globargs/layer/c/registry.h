/* Finding our record of a handle. A record lives for as long as the caller holds the handle. */
#pragma once

#include <pthread.h>
#include <stdint.h>

typedef struct Record {
    const void *handle;
    struct Record *next;
} Record;

typedef struct {
    pthread_rwlock_t lock;
    Record *buckets[4096];
} Registry;

void registry_add(Registry *registry, Record *record, const void *handle);
void registry_remove(Registry *registry, Record *record);
void *registry_find(Registry *registry, const void *handle);
