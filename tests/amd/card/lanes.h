// Instructions that move values between the lanes of a wave.
#pragma once

#include <array>

#include "wave.h"

// DPP: a prefix that makes each lane take its first operand from a neighbour.
class Neighbours {
public:
    static bool is_prefix(u32 operand) { return operand == 0xFA || operand == 0xE9 || operand == 0xEA; }
    Neighbours(u32 operand, u32 word);

    // Returns the lanes that take part in the instruction.
    u64 move(const Wave &wave, const u32 *from, u32 *to) const;

private:
    std::array<i8, MOST_LANES> sources;  // -1 where there is no such neighbour
    u64 enabled = ~u64{0};
    bool reads_inactive, reads_zero = true;
};

Action swizzle(u32 result, u32 source, u16 pattern);
Action gather(u32 result, u32 addresses, u32 source, u16 offset);

// By the opcode's number in VOP3, or empty for any other instruction.
Action across_lanes(u32 opcode, u32 target, std::array<u32, 3> operands, u32 op_sel, u32 literal);
