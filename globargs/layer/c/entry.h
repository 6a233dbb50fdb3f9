/* An entry is the helper's answer, and also a cache file and a program binary; see wire.py.
 * Every range is checked as it is read, so that the other files can trust them. */
#pragma once

#include "driver.h"
#include "wire.h"

typedef enum { FOR_DRIVER, FOR_LAYER, REFUSED } Verdict;
typedef enum { PLAIN_BUFFERS, ADDRESSED_BUFFERS, SVM } Memory;

typedef struct {
    uint64_t size, align;
    Span runs;
} Allocation;

typedef struct {
    const char *name;
    cl_uint count;
    Span places; /* An allocation's index and an offset, for each implicit argument. */
    const char *attributes;
    size_t subgroup_size; /* The one that it requires, or 0. */
    bool prints;          /* And on a driver that needs printing.h. */
} Signature;

typedef struct {
    uint64_t allocation, offset, size;
} Variable;

typedef struct {
    Span whole, key, body;
    Verdict verdict;
    cl_program_binary_type type;
    Memory memory;
    uint64_t pointer_size, total_size;
    bool stable_addresses;
    const char *log;
    Span files;
    Span module; /* SPIR-V for an executable. Only the helper reads that of an object. */
    const char *notice; /* For standard error. */
    Span constructor;   /* SPIR-V with the one kernel CONSTRUCTOR, or nothing. */
    Span variables;     /* Each global's name and place. */
    Variable assertion; /* Where a failed one or a stack overflow shows. Size 0 if nowhere. */
    const char *identity; /* Of the globargs that made it. Empty for the first two releases. */
    Span original;        /* An executable's SPIR-V before its repairs. */
    size_t allocation_count, signature_count;
    Allocation *allocations;
    Signature *signatures;
} Entry;

#define CONSTRUCTOR "__globargs_construct"

bool entry_has_magic(Span bytes);
/* Copies and checks the entry at the start of `bytes`. NULL if it is damaged. */
Entry *entry_read(Span bytes);
Entry *entry_copy(const Entry *entry);
void entry_free(Entry *entry);
/* Whether both exist and say the same, if perhaps to different requests. */
bool entries_agree(const Entry *one, const Entry *other);
/* Its size is 0 if there is none. */
Variable entry_variable(const Entry *entry, const char *name);
const Signature *entry_signature(const Entry *entry, const char *kernel);
