#include "registry.h"

static Record **bucket(Registry *registry, const void *handle) {
    uint64_t mixed = (uint64_t)(uintptr_t)handle * UINT64_C(0x9e3779b97f4a7c15) >> 32;
    return &registry->buckets[mixed % (sizeof registry->buckets / sizeof *registry->buckets)];
}

void registry_add(Registry *registry, Record *record, const void *handle) {
    pthread_rwlock_wrlock(&registry->lock);
    Record **head = bucket(registry, handle);
    *record = (Record){handle, *head};
    *head = record;
    pthread_rwlock_unlock(&registry->lock);
}

void registry_remove(Registry *registry, Record *record) {
    pthread_rwlock_wrlock(&registry->lock);
    Record **link = bucket(registry, record->handle);
    while (*link != record)
        link = &(*link)->next;
    *link = record->next;
    pthread_rwlock_unlock(&registry->lock);
}

void *registry_find(Registry *registry, const void *handle) {
    pthread_rwlock_rdlock(&registry->lock);
    Record *record = *bucket(registry, handle);
    while (record && record->handle != handle)
        record = record->next;
    pthread_rwlock_unlock(&registry->lock);
    return record;
}
