// A wave's state, and an instruction in the form in which it is executed.
#pragma once

#include <bit>
#include <cstring>
#include <functional>
#include <span>
#include <vector>

#include "memory.h"

// Numbers in an operand's field.
enum Operand : u32 {
    VCC = 106, NO_REGISTER = 124, EXEC = 126, FIRST_CONSTANT = 128, SCC = 253, LITERAL = 255,
    FIRST_VECTOR = 256,
};

constexpr int MOST_LANES = 64;

struct alignas(32) VectorRegister {
    u32 lane[MOST_LANES];
};

struct Counts {
    u64 instructions = 0, waits = 0, atomics = 0;
};

struct Wave {
    enum State { RUNNING, AT_BARRIER, ENDED } state;
    int lanes;
    u64 pc;  // of the next instruction, while one executes
    bool scc;
    u32 float_mode;
    u32 s[FIRST_CONSTANT + 16];  // with room for the widest load into the last register
    std::vector<VectorRegister> v;
    std::span<u8> shared;
    std::vector<u8> private_memory;  // one lane's, then the next one's
    Memory *memory;
    Counts *counts;

    u32 word(u32 at) const { return at == NO_REGISTER ? 0 : s[at]; }
    u64 pair(u32 at) const { return at == NO_REGISTER ? 0 : s[at] | u64(s[at + 1]) << 32; }

    void set(u32 at, u64 value, bool is_pair) {
        if (at == NO_REGISTER) return;
        s[at] = value;
        if (is_pair) s[at + 1] = value >> 32;
    }

    // A bit for each lane.
    u64 mask(u32 at) const { return lanes == 64 ? pair(at) : word(at); }
    void set_mask(u32 at, u64 value) { set(at, value, lanes == 64); }
    u64 active() const { return mask(EXEC); }

    u32 *vector(u32 number) {
        if (number >= v.size()) [[unlikely]]
            throw Fault{text("v%u is past the wave's %zu registers", number, v.size())};
        return v[number].lane;
    }
};

[[gnu::always_inline]] inline void each_lane(u64 mask, auto action) {
    for (; mask; mask &= mask - 1) action(std::countr_zero(mask));
}

using Action = std::function<void(Wave &)>;

struct Instruction {
    u32 words = 0;
    Action action = {};  // empty if the card does not know the instruction
};

// How an operand is read. The 16-bit kinds take half a register.
enum class Type : u8 { NONE, MASK, B16, F16, F16_BITS, B32, F32, B64, I64, F64 };

constexpr bool is_narrow(Type type) { return type >= Type::B16 && type <= Type::F16_BITS; }
constexpr bool is_wide(Type type) { return type >= Type::B64; }

// An operand that is the same for all lanes: a scalar register or a constant.
class Scalar {
public:
    Scalar() = default;
    Scalar(u32 operand, Type type, u32 literal);

    u64 read(const Wave &wave) const {
        if (operand < FIRST_CONSTANT) return is_pair ? wave.pair(operand) : wave.word(operand);
        return operand == SCC ? wave.scc : constant;
    }

private:
    u32 operand = FIRST_CONSTANT;
    bool is_pair = false;
    u64 constant = 0;
};

// Each is given the instruction's first three words, and knows some of the encodings.
Instruction decode_scalar(const u32 *code);
Instruction decode_vector(const u32 *code);
Instruction decode_access(const u32 *code);
