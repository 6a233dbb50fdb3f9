#include "lanes.h"

namespace {

int neighbour_in_row(u32 control, int lane) {
    int at = lane % 16, n = control % 16, other;
    switch (control) {
    case 0x000 ... 0x0FF: other = (at & ~3) | (control >> at % 4 * 2 & 3); break;
    case 0x101 ... 0x10F: other = at + n; break;
    case 0x111 ... 0x11F: other = at - n; break;
    case 0x121 ... 0x12F: other = (at - n) & 15; break;
    case 0x140: other = at ^ 15; break;
    case 0x141: other = at ^ 7; break;
    case 0x150 ... 0x15F: other = n; break;
    case 0x160 ... 0x16F: other = at ^ n; break;
    default: throw Fault{text("unknown instruction: DPP control %#x", control)};
    }
    return other >= 0 && other < 16 ? lane - at + other : -1;
}

// What a lane gets from one that is not active.
enum Inactive { ITS_VALUE, ZERO, NO_CHANGE };

void permute(Wave &wave, u32 result, u32 source, Inactive inactive, auto source_lane) {
    VectorRegister values;
    memcpy(&values, wave.vector(source), sizeof values);
    u32 *results = wave.vector(result);
    each_lane(wave.active(), [&](int lane) {
        int other = source_lane(lane);
        if (inactive == ITS_VALUE || bit(wave.active(), other)) results[lane] = values.lane[other];
        else if (inactive == ZERO) results[lane] = 0;
    });
}

}  // namespace

Neighbours::Neighbours(u32 operand, u32 word) {
    bool in_rows = operand == 0xFA;
    reads_inactive = in_rows ? bit(word, 18) : operand == 0xEA;
    if (in_rows) reads_zero = bit(word, 19);
    for (int lane = 0; lane < MOST_LANES; lane++) {
        sources[lane] = in_rows ? neighbour_in_row(bits(word, 16, 8), lane) : (lane & ~7) | (word >> (8 + lane % 8 * 3) & 7);
        if (in_rows && !(bit(word, 28 + lane / 16) && bit(word, 24 + lane / 4 % 4))) enabled &= ~(u64{1} << lane);
    }
}

u64 Neighbours::move(const Wave &wave, const u32 *from, u32 *to) const {
    u64 active = wave.active(), taking_part = active & enabled;
    for (int lane = 0; lane < wave.lanes; lane++) {
        bool is_valid = sources[lane] >= 0 && (reads_inactive || bit(active, sources[lane]));
        to[lane] = is_valid ? from[sources[lane]] : 0;
        if (!is_valid && !reads_zero) taking_part &= ~(u64{1} << lane);
    }
    return taking_part;
}

Action swizzle(u32 result, u32 source, u16 pattern) {
    if (pattern >= 0xE000) return {};
    auto source_lane = [=](int lane) -> int {
        int keep = bits(pattern, 4, 0), middle = bits(pattern, 9, 5), half = lane & 32;
        if (pattern >= 0xC000) return half | (lane & keep) | ((lane + (bit(pattern, 10) ? -middle : middle)) & ~keep & 31);
        if (pattern >= 0x8000) return (lane & ~3) | (pattern >> lane % 4 * 2 & 3);
        return half | (((lane & keep) | middle) ^ bits(pattern, 14, 10));
    };
    return [=](Wave &wave) { permute(wave, result, source, ZERO, source_lane); };
}

// A lane can reach only its own half of a wave of 64.
Action gather(u32 result, u32 addresses, u32 source, u16 offset) {
    return [=](Wave &wave) {
        const u32 *wanted = wave.vector(addresses);
        permute(wave, result, source, ZERO, [&](int lane) { return (lane & 32) | (wanted[lane] + offset) / 4 % 32; });
    };
}

Action across_lanes(u32 opcode, u32 target, std::array<u32, 3> operands, u32 op_sel, u32 literal) {
    auto scalar = [&](int i) { return Scalar(operands[i], Type::B32, literal); };
    u32 source = operands[0] - FIRST_VECTOR;
    switch (opcode) {
    case 386:  // v_readfirstlane_b32
        return [=](Wave &wave) { wave.set(target, wave.vector(source)[std::countr_zero(wave.active()) % 64], false); };
    case 864:  // v_readlane_b32
        return [=, lane = scalar(1)](Wave &wave) { wave.set(target, wave.vector(source)[lane.read(wave) % wave.lanes], false); };
    case 865:  // v_writelane_b32
        return [=, value = scalar(0), lane = scalar(1)](Wave &wave) { wave.vector(target)[lane.read(wave) % wave.lanes] = value.read(wave); };
    case 485:  // v_swap_b32
        return [=](Wave &wave) {
            each_lane(wave.active(), [&](int lane) { std::swap(wave.vector(target)[lane], wave.vector(source)[lane]); });
        };
    case 487:  // v_permlane64_b32
        return [=](Wave &wave) {
            if (wave.lanes == 64) permute(wave, target, source, ITS_VALUE, [](int lane) { return lane ^ 32; });
        };
    case 603:  // v_permlane16_b32
    case 604:  // v_permlanex16_b32
        return [=, low = scalar(1), high = scalar(2)](Wave &wave) {
            u64 choices = low.read(wave) | high.read(wave) << 32;
            Inactive inactive = bit(op_sel, 0) ? ITS_VALUE : bit(op_sel, 1) ? ZERO : NO_CHANGE;
            permute(wave, target, source, inactive, [&](int lane) {
                return ((lane & ~15) ^ (opcode == 604 ? 16 : 0)) | (choices >> lane % 16 * 4 & 15);
            });
        };
    default: return {};
    }
}
