#include "packets.h"

#include <cstring>
#include <span>

#include "launch.h"

namespace {

enum Packet {
    NOP = 0x10, CLEAR_STATE = 0x12, DISPATCH_DIRECT = 0x15, CONTEXT_CONTROL = 0x28,
    WRITE_DATA = 0x37, WAIT_REG_MEM = 0x3C, INDIRECT_BUFFER = 0x3F, PFP_SYNC_ME = 0x42,
    EVENT_WRITE = 0x46, RELEASE_MEM = 0x49, DMA_DATA = 0x50, ACQUIRE_MEM = 0x58,
    SET_CONTEXT_REG = 0x69, SET_SH_REG = 0x76, SET_UCONFIG_REG = 0x79,
    SET_UCONFIG_REG_INDEX = 0x7A, SET_SH_REG_INDEX = 0x9B, SET_SH_REG_PAIRS_PACKED = 0xBB,
    SET_SH_REG_PAIRS_PACKED_N = 0xBD,
};

// As words from the first shader register.
enum Register {
    NUM_THREAD_X = 0x207, PGM_LO = 0x20C, PGM_HI = 0x20D, PGM_RSRC1 = 0x212, PGM_RSRC2 = 0x213,
    TMPRING_SIZE = 0x218, USER_DATA = 0x240, REGISTERS = 0x400,
};

using Body = std::span<const u32>;

u64 address_in(Body body, int at) { return canonical(body[at] | u64(body[at + 1]) << 32); }

class Processor {
public:
    explicit Processor(Memory &memory) : memory(memory) {}

    void run(Stream stream) {
        auto *first = memory.at(canonical(stream.address), stream.words * 4);
        Body words(reinterpret_cast<u32 *>(first), stream.words);
        while (!words.empty()) {
            u32 header = words[0];
            bool is_padding = header == 0xFFFF1000 || header == 0x80000000;
            u32 count = is_padding ? 0 : bits(header, 29, 16) + 1;
            if (!is_padding && (bits(header, 31, 30) != 3 || count >= words.size()))
                throw Fault{text("unknown packet with the header %#x", header)};
            if (!is_padding) run_packet(bits(header, 15, 8), words.subspan(1, count));
            words = words.subspan(1 + count);
        }
    }

private:
    Memory &memory;
    std::vector<u32> registers = std::vector<u32>(REGISTERS);

    void run_packet(u32 opcode, Body body) {
        switch (opcode) {
        case SET_SH_REG:
        case SET_SH_REG_INDEX:
            for (size_t i = 1; i < body.size(); i++) registers.at(u16(body[0]) + i - 1) = body[i];
            return;
        case SET_SH_REG_PAIRS_PACKED:
        case SET_SH_REG_PAIRS_PACKED_N:
            for (size_t i = 1; i + 2 < body.size(); i += 3) {
                registers.at(u16(body[i])) = body[i + 1];
                registers.at(body[i] >> 16) = body[i + 2];
            }
            return;
        case DISPATCH_DIRECT: return run_launch(memory, describe_launch(body));
        case INDIRECT_BUFFER: return run({address_in(body, 0), bits(body[2], 19, 0)});
        case DMA_DATA: return copy_or_fill(body);
        case WRITE_DATA: return write_data(body);
        case RELEASE_MEM: return signal(body);
        case WAIT_REG_MEM: return wait(body);
        // These order work or flush caches. Here each packet ends before the next, with no cache.
        case ACQUIRE_MEM: case EVENT_WRITE: case PFP_SYNC_ME:
        // These set up drawing.
        case CLEAR_STATE: case CONTEXT_CONTROL: case SET_CONTEXT_REG: case SET_UCONFIG_REG:
        case SET_UCONFIG_REG_INDEX:
        case NOP: return;
        default: throw Fault{text("unknown packet %#x", opcode)};
        }
    }

    void copy_or_fill(Body body) {
        enum { MEMORY = 0, NOWHERE = 2, VALUE = 2, THROUGH_CACHE = 3 };
        u32 from = bits(body[0], 30, 29), to = bits(body[0], 21, 20), size = bits(body[5], 25, 0);
        if (to == NOWHERE || !size) return;  // a prefetch, or a wait
        if ((to != MEMORY && to != THROUGH_CACHE) || from == 1)
            throw Fault{"unknown packet: DMA_DATA that is not for memory"};
        u8 *target = memory.at(address_in(body, 3), size);
        if (from != VALUE) memmove(target, memory.at(address_in(body, 1), size), size);
        else for (u32 at = 0; at < size; at++) target[at] = body[1] >> at % 4 * 8;
    }

    void write_data(Body body) {
        if (!bits(body[0], 11, 8)) throw Fault{"unknown packet: WRITE_DATA to a register"};
        Body data = body.subspan(3);
        memcpy(memory.at(address_in(body, 1), data.size_bytes()), data.data(), data.size_bytes());
    }

    void signal(Body body) {
        enum { NOTHING, WORD, TWO_WORDS, TIME };
        u32 what = bits(body[1], 31, 29), size = what == WORD ? 4 : 8;
        if (what > TIME) throw Fault{text("unknown packet: RELEASE_MEM of kind %u", what)};
        u64 value = what == TIME ? clock_ticks() : body[4] | u64(body[5]) << 32;
        if (what != NOTHING) memcpy(memory.at(address_in(body, 2), size), &value, size);
    }

    void wait(Body body) {
        constexpr u32 EQUAL_IN_MEMORY = 0x13;
        if (bits(body[0], 5, 0) != EQUAL_IN_MEMORY)
            throw Fault{text("unknown packet: WAIT_REG_MEM of kind %#x", body[0])};
        u32 value = *reinterpret_cast<u32 *>(memory.at(address_in(body, 1), 4));
        if ((value & body[4]) != body[3]) throw Fault{"WAIT_REG_MEM would wait for ever"};
    }

    Launch describe_launch(Body body) {
        u32 initiator = body[3], first = registers[PGM_RSRC1], second = registers[PGM_RSRC2];
        Launch launch;
        launch.entry = canonical((registers[PGM_LO] | u64(registers[PGM_HI]) << 32) << 8);
        launch.lanes = bit(initiator, 15) ? 32 : 64;
        for (int axis = 0; axis < 3; axis++) {
            u32 threads = registers[NUM_THREAD_X + axis];
            launch.blocks[axis] = body[axis];
            launch.threads[axis] = u16(threads);
            launch.threads_in_last[axis] = bit(initiator, 1) ? threads >> 16 : u16(threads);
            launch.wants_block_id[axis] = bit(second, 7 + axis);
        }
        launch.wants_wave_id = bit(second, 10);
        launch.vector_registers = (bits(first, 5, 0) + 1) * (launch.lanes == 32 ? 8 : 4);
        launch.float_mode = bits(first, 19, 12);
        launch.shared_bytes = bits(second, 23, 15) * 512;
        u32 private_for_wave = bits(registers[TMPRING_SIZE], 26, 12) * 256;
        launch.private_bytes = bit(second, 0) ? private_for_wave / launch.lanes : 0;
        launch.user_data.assign(&registers[USER_DATA], &registers[USER_DATA + bits(second, 5, 1)]);
        return launch;
    }
};

}  // namespace

void run_streams(Memory &memory, const std::vector<Stream> &streams) {
    Processor processor(memory);
    for (Stream stream : streams) processor.run(stream);
}
