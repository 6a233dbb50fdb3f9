#include "memory.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

namespace {

constexpr u64 PAGE = 4096;
// Less than the card has, since junk makes every page of it real.
constexpr u64 CAPACITY = u64{6} << 30;
u64 bytes_in_use, file_size;

}  // namespace

int Buffer::file() {
    static int descriptor = memfd_create("simulated card", MFD_CLOEXEC);
    return descriptor;
}

bool Buffer::fits(u64 size) { return size <= CAPACITY - bytes_in_use; }

Buffer::Buffer(u64 wanted, bool cleared, bool always_resident)
    : size((wanted + PAGE - 1) / PAGE * PAGE), file_offset(file_size),
      always_resident(always_resident) {
    file_size += size;
    bytes_in_use += size;
    void *memory = MAP_FAILED;
    if (ftruncate(file(), file_size) == 0)
        memory = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, file(), file_offset);
    if (memory == MAP_FAILED) throw Fault{text("the host has no room for %lu bytes", size)};
    data = static_cast<u8 *>(memory);
    if (!cleared) fill_with_junk(data, size);
}

Buffer::Buffer(u8 *data, u64 size) : data(data), size(size) {}

Buffer::~Buffer() {
    if (file_offset < 0) return;
    munmap(data, size);
    fallocate(file(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, file_offset, size);
    bytes_in_use -= size;
}

void Memory::map(u64 address, u64 size, std::shared_ptr<Buffer> buffer, u64 offset) {
    unmap(address, size);
    address = canonical(address);
    size = std::min(size, buffer->size - offset);
    mappings.emplace(address, Mapping{address, size, buffer->data + offset, buffer});
}

bool Memory::is_taken(u64 address, u64 size) const {
    auto after = mappings.lower_bound(canonical(address) + size);
    if (after == mappings.begin()) return false;
    const Mapping &last = std::prev(after)->second;
    return last.start + last.size > canonical(address);
}

void Memory::unmap(u64 address, u64 size) {
    address = canonical(address);
    mappings.erase(mappings.lower_bound(address), mappings.lower_bound(address + size));
}

void Memory::forget(const Buffer &buffer) {
    std::erase_if(mappings, [&](auto &entry) { return entry.second.buffer.get() == &buffer; });
}

Mapping &Memory::find(u64 address, u64 bytes) {
    auto after = mappings.upper_bound(address);
    if (after == mappings.begin() || !std::prev(after)->second.holds(address, bytes))
        throw Fault{text("page fault at %#lx", address)};
    Mapping &mapping = std::prev(after)->second;
    if (!mapping.buffer->always_resident && mapping.buffer->last_listed_in != submission)
        throw Fault{text("the buffer at %#lx is not resident", address)};
    return mapping;
}

void Memory::note_write(Mapping &mapping, u64 address, u32 bytes) {
    if (!mapping.written_to) {
        mapping.written.resize(mapping.size / 8 + sizeof(u32));
        written.push_back(&mapping);
    }
    u64 offset = address - mapping.start;
    mapping.written_from = std::min(mapping.written_from, offset);
    mapping.written_to = std::max(mapping.written_to, offset + bytes);
    u32 marks = ((1u << bytes) - 1) << offset % 8;
    for (u8 *mark = &mapping.written[offset / 8]; marks; marks >>= 8) *mark++ |= marks;
}

bool Memory::was_written(const Mapping &mapping, u64 address, u32 bytes) {
    u64 offset = address - mapping.start;
    u64 end = std::min(offset + bytes, mapping.written_to);
    for (u64 at = std::max(offset, mapping.written_from); at < end; at++)
        if (bit(mapping.written[at / 8], at % 8)) return true;
    return false;
}

void Memory::end_launch() {
    for (Mapping *mapping : written) {
        u64 first = mapping->written_from / 8;
        memset(&mapping->written[first], 0, mapping->written_to / 8 - first + 1);
        mapping->written_from = ~u64{0};
        mapping->written_to = 0;
    }
    written.clear();
}
