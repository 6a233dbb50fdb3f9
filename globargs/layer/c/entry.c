#include "entry.h"
#include "blake2b.h"
#include "sha256.h"

static const char MAGIC[8] = "GLOBRUN1";
enum { HEADER_SIZE = sizeof MAGIC + 8 + 2 * DIGEST_SIZE, SMALLEST_ITEM = 16, PLACE_SIZE = 16 };
static const uint64_t LARGEST_SIZE = SIZE_MAX / 4;

bool entry_has_magic(Span bytes) {
    /* The last character is the version. Another version is ours too, and invalid. */
    return bytes.data && bytes.size >= sizeof MAGIC && !memcmp(bytes.data, MAGIC, sizeof MAGIC - 1);
}

static bool fits(uint64_t offset, uint64_t size, uint64_t room) {
    return size <= room && offset <= room - size;
}

static bool runs_are_sound(const Entry *entry, const Allocation *allocation) {
    Reader runs = {.rest = allocation->runs};
    while (runs.rest.size) {
        uint64_t offset = take_number(&runs);
        Span data = take_bytes(&runs);
        Reader relocations = {.rest = take_bytes(&runs)};
        if (!data.size || !fits(offset, data.size, allocation->size))
            return false;
        while (relocations.rest.size) {
            uint64_t field = take_number(&relocations);
            uint64_t target = take_number(&relocations);
            take_number(&relocations);
            if (relocations.failed || entry->memory == PLAIN_BUFFERS ||
                !fits(field, entry->pointer_size, data.size) || target >= entry->allocation_count)
                return false;
        }
    }
    return !runs.failed;
}

static void *take_array(Reader *reader, size_t item_size, size_t *count) {
    uint64_t stated = take_number(reader);
    *count = stated;
    return stated <= reader->rest.size / SMALLEST_ITEM ? calloc(stated + 1, item_size) : NULL;
}

static bool read_allocations(Entry *entry, Reader *reader) {
    entry->allocations = take_array(reader, sizeof(Allocation), &entry->allocation_count);
    if (!entry->allocations)
        return false;
    for (size_t i = 0; i < entry->allocation_count; i++) {
        Allocation *allocation = &entry->allocations[i];
        uint64_t size = allocation->size = take_number(reader);
        uint64_t align = allocation->align = take_number(reader);
        allocation->runs = take_bytes(reader);
        if (!size || size > LARGEST_SIZE || !align || align > LARGEST_SIZE || align & (align - 1) ||
            !runs_are_sound(entry, allocation))
            return false;
    }
    return true;
}

static bool read_signatures(Entry *entry, Reader *reader) {
    entry->signatures = take_array(reader, sizeof(Signature), &entry->signature_count);
    if (!entry->signatures)
        return false;
    for (size_t i = 0; i < entry->signature_count; i++) {
        Signature *signature = &entry->signatures[i];
        signature->name = take_text(reader);
        signature->places = take_bytes(reader);
        signature->attributes = "";
        signature->count = signature->places.size / PLACE_SIZE;
        if (i && strcmp(signature[-1].name, signature->name) >= 0)
            return false;
        for (Reader places = {.rest = signature->places}; places.rest.size;) {
            uint64_t index = take_number(&places);
            uint64_t offset = take_number(&places);
            if (places.failed || index >= entry->allocation_count ||
                offset >= (entry->memory == PLAIN_BUFFERS ? 1 : entry->allocations[index].size))
                return false;
        }
    }
    return true;
}

static Variable take_variable(Reader *reader) {
    uint64_t allocation = take_number(reader), offset = take_number(reader);
    return (Variable){allocation, offset, take_number(reader)};
}

static bool variables_are_sound(const Entry *entry) {
    for (Reader all = {.rest = entry->variables}; all.rest.size;) {
        take_text(&all);
        Variable each = take_variable(&all);
        if (all.failed || each.allocation >= entry->allocation_count ||
            !fits(each.offset, each.size, entry->allocations[each.allocation].size))
            return false;
    }
    return true;
}

Variable entry_variable(const Entry *entry, const char *name) {
    for (Reader all = {.rest = entry->variables}; all.rest.size;) {
        bool is_wanted = !strcmp(take_text(&all), name);
        Variable each = take_variable(&all);
        if (is_wanted)
            return each;
    }
    return (Variable){0};
}

/* A binary from the first release has none of these, and one from the second only the first. */
static bool read_additions(Entry *entry, Reader *reader) {
    entry->notice = entry->identity = "";
    if (reader->rest.size) {
        entry->notice = take_text(reader);
        entry->constructor = take_bytes(reader);
        for (size_t i = 0; i < entry->signature_count; i++)
            entry->signatures[i].attributes = take_text(reader);
    }
    if (reader->rest.size) {
        entry->variables = take_bytes(reader);
        entry->assertion = entry_variable(entry, "SPIR_AssertHappenedMem");
        if (!entry->assertion.size)
            entry->assertion = entry_variable(entry, "__globargs_overflowed");
        for (size_t i = 0; i < entry->signature_count; i++)
            entry->signatures[i].subgroup_size = take_number(reader);
        for (size_t i = 0; i < entry->signature_count; i++)
            entry->signatures[i].prints = take_number(reader);
        entry->identity = take_text(reader);
        entry->original = take_bytes(reader);
    }
    return !reader->failed && !reader->rest.size && variables_are_sound(entry);
}

static bool read_body(Entry *entry, Reader *reader) {
    uint64_t verdict = take_number(reader);
    entry->verdict = (Verdict)verdict;
    entry->type = take_number(reader);
    uint64_t memory = take_number(reader);
    entry->memory = (Memory)memory;
    entry->pointer_size = take_number(reader);
    entry->total_size = take_number(reader);
    entry->stable_addresses = take_number(reader);
    entry->log = take_text(reader);
    entry->files = take_bytes(reader);
    entry->module = take_bytes(reader);
    return verdict <= REFUSED && memory <= SVM && entry->pointer_size <= 8 &&
           read_allocations(entry, reader) && read_signatures(entry, reader) &&
           read_additions(entry, reader);
}

static Entry *read_whole(Span whole) {
    Entry *entry = malloc(sizeof *entry + whole.size);
    if (!entry)
        return NULL;
    *entry = (Entry){.whole = {memcpy(entry + 1, whole.data, whole.size), whole.size}};
    Reader reader = {.rest = entry->whole};
    take(&reader, HEADER_SIZE - DIGEST_SIZE);
    entry->key = take(&reader, DIGEST_SIZE);
    entry->body = reader.rest;
    if (read_body(entry, &reader))
        return entry;
    entry_free(entry);
    return NULL;
}

static bool is_intact(Span checked, Span checksum) {
    unsigned char digest[DIGEST_SIZE];
    blake2b(checked.data, checked.size, digest);
    if (memcmp(digest, checksum.data, DIGEST_SIZE))
        sha256(checked.data, checked.size, digest);
    return !memcmp(digest, checksum.data, DIGEST_SIZE);
}

Entry *entry_read(Span bytes) {
    if (bytes.size < HEADER_SIZE || memcmp(bytes.data, MAGIC, sizeof MAGIC))
        return NULL;
    Reader reader = {.rest = bytes};
    take(&reader, sizeof MAGIC);
    uint64_t size = take_number(&reader);
    if (size < HEADER_SIZE || size > bytes.size)
        return NULL;
    Span checksum = take(&reader, DIGEST_SIZE);
    Span checked = take(&reader, size - (HEADER_SIZE - DIGEST_SIZE));
    return is_intact(checked, checksum) ? read_whole((Span){bytes.data, size}) : NULL;
}

Entry *entry_copy(const Entry *entry) { return read_whole(entry->whole); }

void entry_free(Entry *entry) {
    if (entry) {
        free(entry->allocations);
        free(entry->signatures);
        free(entry);
    }
}

bool entries_agree(const Entry *one, const Entry *other) {
    return one && other && one->body.size == other->body.size &&
           !memcmp(one->body.data, other->body.data, one->body.size);
}

static int compare_name(const void *name, const void *signature) {
    return strcmp(name, ((const Signature *)signature)->name);
}

const Signature *entry_signature(const Entry *entry, const char *kernel) {
    return bsearch(kernel, entry->signatures, entry->signature_count, sizeof(Signature),
                   compare_name);
}
