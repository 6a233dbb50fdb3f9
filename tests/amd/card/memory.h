// The card's buffers, and its page tables.
#pragma once

#include <map>
#include <memory>
#include <vector>

#include "base.h"

struct Buffer {
    // Memory of the card's, which lies in one file so that the driver can map it too.
    Buffer(u64 size, bool cleared, bool always_resident);
    // Memory of the program's.
    Buffer(u8 *data, u64 size);
    ~Buffer();

    static bool fits(u64 size);
    static int file();

    u8 *data;
    u64 size;
    i64 file_offset = -1;
    bool always_resident = false;
    u64 last_listed_in = 0;  // a submission's number
};

struct Mapping {
    u64 start, size;
    u8 *data;
    std::shared_ptr<Buffer> buffer;
    // A bit for each byte that the running launch has written, all within a range of offsets.
    std::vector<u8> written = {};
    u64 written_from = ~u64{0}, written_to = 0;

    bool holds(u64 address, u64 bytes) const {
        return address - start < size && bytes <= size - (address - start);
    }
};

class Memory {
public:
    u64 submission = 0;

    void map(u64 address, u64 size, std::shared_ptr<Buffer> buffer, u64 offset);
    bool is_taken(u64 address, u64 size) const;
    void unmap(u64 address, u64 size);
    void forget(const Buffer &buffer);

    // The mapping that holds these bytes, which must be resident.
    Mapping &find(u64 address, u64 bytes);

    u8 *at(u64 address, u64 bytes) {
        Mapping &mapping = find(address, bytes);
        return mapping.data + (address - mapping.start);
    }

    // For 16 bytes or fewer.
    void note_write(Mapping &mapping, u64 address, u32 bytes);
    static bool was_written(const Mapping &mapping, u64 address, u32 bytes);
    void end_launch();

private:
    std::map<u64, Mapping> mappings;
    std::vector<Mapping *> written;
};

// Registers hold only 48 bits of an address.
constexpr u64 canonical(u64 address) { return sign_extend(address, 48); }
