// Loads, stores and atomics, in global, shared and private memory.
#include <algorithm>
#include <cmath>
#include <optional>

#include "lanes.h"
#include "wave.h"

namespace {

enum Update { SWAP, COMPARE_SWAP, ADD, SUBTRACT, MIN, UMIN, MAX, UMAX, AND, OR, XOR, INCREMENT, DECREMENT, FMIN, FMAX, FADD };

struct Access {
    enum Kind { LOAD, STORE, ATOMIC } kind;
    u32 bytes;
    bool is_signed = false;
    enum Part { WHOLE, LOW, HIGH } part = WHOLE;  // of the register
    Update update = SWAP;
    // Vector registers.
    u32 data = 0, comparand = 0;
    std::optional<u32> result = {};
};

Access load(u32 bytes, bool is_signed = false, Access::Part part = Access::WHOLE) {
    return {Access::LOAD, bytes, is_signed, part};
}
Access store(u32 bytes, Access::Part part = Access::WHOLE) { return {Access::STORE, bytes, false, part}; }
Access atomic(u32 bytes, Update update) { return {Access::ATOMIC, bytes, false, Access::WHOLE, update}; }

template <class T, class Float> T updated(Update update, T old, T value, T comparand) {
    using Signed = std::make_signed_t<T>;
    Float a = std::bit_cast<Float>(old), b = std::bit_cast<Float>(value);
    switch (update) {
    case SWAP: return value;
    case COMPARE_SWAP: return old == comparand ? value : old;
    case ADD: return old + value;
    case SUBTRACT: return old - value;
    case MIN: return std::min<Signed>(old, value);
    case UMIN: return std::min(old, value);
    case MAX: return std::max<Signed>(old, value);
    case UMAX: return std::max(old, value);
    case AND: return old & value;
    case OR: return old | value;
    case XOR: return old ^ value;
    case INCREMENT: return old >= value ? 0 : old + 1;
    case DECREMENT: return old == 0 || old > value ? value : old - 1;
    case FMIN: return std::bit_cast<T>(std::fmin(a, b));
    case FMAX: return std::bit_cast<T>(std::fmax(a, b));
    default: return std::bit_cast<T>(a + b);
    }
}

// Where each active lane's bytes are on the host.
using Places = u8 *[MOST_LANES];

template <class T> T read(const u8 *place) {
    T value;
    memcpy(&value, place, sizeof value);
    return value;
}

void perform_load(Wave &wave, const Access &access, const Places places) {
    for (u32 word = 0; word < access.bytes / 4; word++) {
        u32 *result = wave.vector(*access.result + word);
        each_lane(wave.active(), [&](int lane) { result[lane] = read<u32>(places[lane] + word * 4); });
    }
    if (access.bytes >= 4) return;
    u32 *result = wave.vector(*access.result);
    each_lane(wave.active(), [&](int lane) {
        u32 value = access.bytes == 1 ? *places[lane] : read<u16>(places[lane]);
        if (access.is_signed) value = sign_extend(value, access.bytes * 8);
        if (access.part == Access::LOW) value = (result[lane] & 0xFFFF0000) | u16(value);
        if (access.part == Access::HIGH) value = u16(result[lane]) | value << 16;
        result[lane] = value;
    });
}

void perform_store(Wave &wave, const Access &access, const Places places) {
    const u32 *data[4];
    for (u32 word = 0; word * 4 < access.bytes; word++) data[word] = wave.vector(access.data + word);
    each_lane(wave.active(), [&](int lane) {
        u16 narrow = data[0][lane] >> (access.part == Access::HIGH ? 16 : 0);
        if (access.bytes == 1) *places[lane] = narrow;
        if (access.bytes == 2) memcpy(places[lane], &narrow, 2);
        for (u32 word = 0; word < access.bytes / 4; word++) memcpy(places[lane] + word * 4, &data[word][lane], 4);
    });
}

void perform_atomic(Wave &wave, const Access &access, const Places places) {
    bool is_pair = access.bytes == 8;
    wave.counts->atomics++;
    each_lane(wave.active(), [&](int lane) {
        auto operand = [&](u32 at) { return wave.vector(at)[lane] | (is_pair ? u64(wave.vector(at + 1)[lane]) << 32 : 0); };
        u64 old = is_pair ? read<u64>(places[lane]) : read<u32>(places[lane]);
        u64 value = operand(access.data);
        u64 comparand = access.update == COMPARE_SWAP ? operand(access.comparand) : 0;
        value = is_pair ? updated<u64, double>(access.update, old, value, comparand)
                        : updated<u32, float>(access.update, old, value, comparand);
        memcpy(places[lane], &value, access.bytes);
        for (u32 word = 0; access.result && word < access.bytes / 4; word++)
            wave.vector(*access.result + word)[lane] = old >> word * 32;
    });
}

void perform(Wave &wave, const Access &access, const Places places) {
    if (access.kind == Access::LOAD) perform_load(wave, access, places);
    else if (access.kind == Access::STORE) perform_store(wave, access, places);
    else perform_atomic(wave, access, places);
}

void check_alignment(const Access &access, u64 address) {
    if (access.kind == Access::ATOMIC && address % access.bytes)
        throw Fault{text("misaligned atomic of %u bytes at %#lx", access.bytes, address)};
}

// Lanes mostly stay in one buffer, and an instruction in the same one each time.
struct Translator {
    Mapping *last = nullptr;

    u8 *place(Memory &memory, const Access &access, u64 address) {
        check_alignment(access, address);
        if (!last || !last->holds(address, access.bytes)) last = &memory.find(address, access.bytes);
        if (access.kind != Access::LOAD) memory.note_write(*last, address, access.bytes);
        return last->data + (address - last->start);
    }
};

// The chip would drop such a store and load zeros, which hides the program's mistake.
u8 *place_within(std::span<u8> memory, const char *name, const Access &access, u32 address) {
    check_alignment(access, address);
    if (u64(address) + access.bytes > memory.size())
        throw Fault{text("access at %#x, past the %zu bytes of %s memory", address, memory.size(), name)};
    return memory.data() + address;
}

// Global, scratch and buffer instructions number their operations alike.
std::optional<Access> vector_memory_access(u32 opcode) {
    constexpr Update UPDATES[] = {SWAP, COMPARE_SWAP, ADD, SUBTRACT, MIN, UMIN, MAX, UMAX, AND, OR, XOR, INCREMENT, DECREMENT};
    switch (opcode) {
    case 16 ... 19: return load(opcode < 18 ? 1 : 2, opcode % 2);
    case 20 ... 23: return load((opcode - 19) * 4);
    case 24 ... 25: return store(opcode - 23);
    case 26 ... 29: return store((opcode - 25) * 4);
    case 30 ... 35: return load(opcode % 3 == 2 ? 2 : 1, opcode % 3 == 1, opcode < 33 ? Access::LOW : Access::HIGH);
    case 36 ... 37: return store(opcode - 35, Access::HIGH);
    case 51 ... 54: return atomic(4, UPDATES[opcode - 51]);
    case 56 ... 64: return atomic(4, UPDATES[opcode - 52]);
    case 65 ... 77: return atomic(8, UPDATES[opcode - 65]);
    case 81: return atomic(4, FMIN);
    case 82: return atomic(4, FMAX);
    case 86: return atomic(4, FADD);
    default: return std::nullopt;
    }
}

void name_registers(Access &access, u64 word, u32 result) {
    access.data = bits(word, 47, 40);
    access.comparand = access.data + access.bytes / 4;
    bool returns_old = bit(word, 14);
    if (access.kind == Access::LOAD || returns_old) access.result = result;
}

Action global_or_private(u64 word) {
    enum Segment { PRIVATE = 1, GLOBAL = 2 };
    auto access = vector_memory_access(bits(word, 24, 18));
    u32 segment = bits(word, 17, 16), address = bits(word, 39, 32), base = bits(word, 54, 48);
    if (!access || (segment != PRIVATE && segment != GLOBAL)) return {};
    name_registers(*access, word, bits(word, 63, 56));
    i64 offset = sign_extend(word, 13);
    if (segment == PRIVATE)
        return [=, access = *access, is_per_lane = bit(word, 55)](Wave &wave) {
            Places places;
            size_t size = wave.private_memory.size() / wave.lanes;
            each_lane(wave.active(), [&](int lane) {
                u32 at = offset + wave.word(base) + (is_per_lane ? wave.vector(address)[lane] : 0);
                places[lane] = place_within({wave.private_memory.data() + lane * size, size}, "private", access, at);
            });
            perform(wave, access, places);
        };
    return [=, access = *access, translator = Translator()](Wave &wave) mutable {
        Places places;
        const u32 *low = wave.vector(address);
        const u32 *high = base == NO_REGISTER ? wave.vector(address + 1) : nullptr;
        u64 start = wave.pair(base) + offset;
        each_lane(wave.active(), [&](int lane) {
            u64 at = start + low[lane] + (high ? u64(high[lane]) << 32 : 0);
            places[lane] = translator.place(*wave.memory, access, at);
        });
        perform(wave, access, places);
    };
}

// Through a descriptor with a size. The driver relies on words past it being left alone.
Action through_buffer(u64 word) {
    u32 opcode = bits(word, 25, 18);
    if (opcode == 43 || opcode == 44) return [](Wave &) {};  // invalidates a cache, and we have none
    auto whole = vector_memory_access(opcode);
    bool is_indexed = bit(word, 55), is_per_lane = bit(word, 54);
    if (!whole || is_indexed) return {};
    name_registers(*whole, word, bits(word, 47, 40));
    u32 descriptor = bits(word, 52, 48) * 4, address = bits(word, 39, 32);
    Scalar shift(bits(word, 63, 56), Type::B32, 0);
    return [=, translator = Translator()](Wave &wave) mutable {
        if (wave.s[descriptor + 1] >> 16) throw Fault{"unknown instruction: the buffer has a stride"};
        VectorRegister offsets = {};
        if (is_per_lane) memcpy(&offsets, wave.vector(address), sizeof offsets);
        Access access = *whole;
        if (access.kind != Access::ATOMIC) access.bytes = std::min(access.bytes, 4u);
        for (u32 done = 0; done < whole->bytes; done += access.bytes) {
            Places places;
            u64 nowhere[MOST_LANES] = {};
            each_lane(wave.active(), [&](int lane) {
                u64 at = u32(offsets.lane[lane] + bits(word, 11, 0) + done) + shift.read(wave);
                places[lane] = at + access.bytes <= wave.s[descriptor + 2]
                                   ? translator.place(*wave.memory, access, canonical(wave.pair(descriptor)) + at)
                                   : reinterpret_cast<u8 *>(&nowhere[lane]);
            });
            perform(wave, access, places);
            access.data++;
            if (access.result) ++*access.result;
        }
    };
}

Action scalar_load(u64 word) {
    u32 opcode = bits(word, 25, 18), base = bits(word, 5, 0) * 2, target = bits(word, 12, 6);
    bool has_descriptor = opcode >= 8, bypasses_cache = bit(word, 14);
    if (opcode > 12 || opcode % 8 > 4) return {};
    return [=, translator = Translator()](Wave &wave) mutable {
        u64 start = has_descriptor ? canonical(wave.pair(base)) : wave.pair(base);
        u64 size = has_descriptor ? wave.s[base + 2] : ~u64{0};
        i64 offset = sign_extend(word >> 32, 21) + wave.word(bits(word, 63, 57));
        for (u32 i = 0; i < 1u << opcode % 8; i++, offset += 4) {
            u64 address = (start + offset) & ~u64{3};
            wave.s[target + i] = 0;
            if (has_descriptor && u64(offset) >= size) continue;
            wave.s[target + i] = read<u32>(translator.place(*wave.memory, load(4), address));
            // The scalar cache does not see vector stores, so a card may give the old bytes.
            if (!bypasses_cache && Memory::was_written(*translator.last, address, 4))
                throw Fault{text("scalar load of bytes at %#lx, which this launch wrote", address)};
        }
    };
}

std::optional<Access> shared_atomic(u32 opcode) {
    u32 bytes = bit(opcode, 6) ? 8 : 4;
    if (opcode == 21 || opcode == 121) return atomic(4, FADD);
    if (opcode == 45 || opcode == 109) return atomic(bytes, SWAP);
    constexpr Update FROM_THREE[] = {INCREMENT, DECREMENT, MIN, MAX, UMIN, UMAX, AND, OR, XOR};
    switch (opcode < 128 ? opcode % 32 : 31) {
    case 0: return atomic(bytes, ADD);
    case 1: return atomic(bytes, SUBTRACT);
    case 3 ... 11: return atomic(bytes, FROM_THREE[opcode % 32 - 3]);
    case 16: return atomic(bytes, COMPARE_SWAP);
    case 18: return atomic(bytes, FMIN);
    case 19: return atomic(bytes, FMAX);
    default: return std::nullopt;
    }
}

// Also sets the step between offsets, for an instruction that has two.
std::optional<Access> shared_access(u32 opcode, u32 &step) {
    auto twice = [&](Access access, bool is_strided) {
        step = access.bytes * (is_strided ? 64 : 1);
        return access;
    };
    switch (opcode) {
    case 30 ... 31: return store(opcode - 29);
    case 13: return store(4);
    case 77: return store(8);
    case 222 ... 223: return store(12 + opcode % 2 * 4);
    case 160 ... 161: return store(opcode - 159, Access::HIGH);
    case 14 ... 15: return twice(store(4), opcode == 15);
    case 78 ... 79: return twice(store(8), opcode == 79);
    case 57 ... 60: return load(opcode < 59 ? 1 : 2, opcode % 2);
    case 54: return load(4);
    case 118: return load(8);
    case 254 ... 255: return load(12 + opcode % 2 * 4);
    case 162 ... 167: return load(opcode < 166 ? 1 : 2, opcode / 2 == 82, opcode % 2 ? Access::HIGH : Access::LOW);
    case 55 ... 56: return twice(load(4), opcode == 56);
    case 119 ... 120: return twice(load(8), opcode == 120);
    default: return shared_atomic(opcode);
    }
}

// ds_append and ds_consume change one counter by the number of active lanes, which all get its old value.
Action count_lanes(u32 result, u16 address, int sign) {
    return [=](Wave &wave) {
        u8 *place = place_within(wave.shared, "shared", atomic(4, ADD), address);
        u32 old = read<u32>(place), next = old + sign * std::popcount(wave.active());
        memcpy(place, &next, 4);
        wave.counts->atomics++;
        each_lane(wave.active(), [&](int lane) { wave.vector(result)[lane] = old; });
    };
}

Action in_shared_memory(u64 word) {
    u32 opcode = bits(word, 25, 18), address = bits(word, 39, 32), result = bits(word, 63, 56), step = 0;
    if (opcode == 53) return swizzle(result, address, u16(word));
    if (opcode == 179) return gather(result, address, bits(word, 47, 40), u16(word));
    if ((opcode == 61 || opcode == 62) && !bit(word, 17)) return count_lanes(result, word, opcode == 62 ? 1 : -1);
    auto access = shared_access(opcode, step);
    if (!access || bit(word, 17)) return {};
    access->data = bits(word, 47, 40);
    access->comparand = bits(word, 55, 48);
    if (access->kind == Access::LOAD || (access->kind == Access::ATOMIC && bit(opcode, 5))) access->result = result;
    Access other = *access;
    other.data = access->comparand;
    other.result = result + other.bytes / 4;
    return [=, access = *access](Wave &wave) {
        Places first, second;
        const u32 *bases = wave.vector(address);
        auto locate = [&](Places places, u32 offset) {
            each_lane(wave.active(), [&](int lane) { places[lane] = place_within(wave.shared, "shared", access, bases[lane] + offset); });
        };
        locate(first, step ? bits(word, 7, 0) * step : u16(word));
        if (step) locate(second, bits(word, 15, 8) * step);
        perform(wave, access, first);
        if (step) perform(wave, other, second);
    };
}

}  // namespace

Instruction decode_access(const u32 *code) {
    u64 word = code[0] | u64(code[1]) << 32;
    switch (bits(word, 31, 26)) {
    case 0b110110: return {2, in_shared_memory(word)};
    case 0b110111: return {2, global_or_private(word)};
    case 0b111000: return {2, through_buffer(word)};
    case 0b111101: return {2, scalar_load(word)};
    default: return {};
    }
}
