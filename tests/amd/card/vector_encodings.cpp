// Turns VOP1, VOP2, VOPC, VOP3, VOP3P and VOPD into one or two VectorSteps.
#include "vector.h"

namespace {

constexpr u32 FIRST_CMPX = 128, FMA_F32 = 531, FMA_F16 = 584, NOP = VOP1, SWAP_B16 = VOP1 + 102, MOV_B16 = VOP1 + 28;
constexpr u32 PK_FMAC_F16 = VOP2 + 60;

bool accumulates(u32 opcode) { return opcode == VOP2 + 6 || opcode == VOP2 + 43 || opcode == VOP2 + 54; }
bool multiplies_by_literal(u32 opcode) { return opcode == VOP2 + 44 || opcode == VOP2 + 55; }
bool adds_literal(u32 opcode) { return opcode == VOP2 + 45 || opcode == VOP2 + 56; }
bool counts_lanes(u32 opcode) { return opcode == 799 || opcode == 800; }

// v_cmpx is v_cmp with the mask of active lanes as its target.
VectorStep step_for(u32 opcode, u32 target) {
    static const Operations table = [] {
        Operations all;
        add_integer_operations(all);
        add_float_operations(all);
        add_comparisons(all);
        return all;
    }();
    bool sets_exec = opcode >= FIRST_CMPX && opcode < VOP2;
    auto found = table.find(sets_exec ? opcode - FIRST_CMPX : opcode);
    if (found == table.end()) throw Fault{"unknown instruction"};
    VectorStep step;
    step.operation = found->second;
    step.target = sets_exec ? EXEC : target;
    return step;
}

// Reads what may follow the instruction's own words: a literal, or the word of a DPP prefix.
Instruction finish(std::vector<VectorStep> steps, const u32 *code, u32 words) {
    bool has_literal = false;
    for (VectorStep &step : steps) {
        const Operation &operation = step.operation;
        bool is_integer = operation.result != Type::F16 && operation.result != Type::F32 && operation.result != Type::F64;
        if (is_integer && (step.scale != 1 || (step.clamps && !operation.saturating))) return {};
        for (int i = 0; i < 3 && operation.operands[i] != Type::NONE; i++) {
            Source &source = step.sources[i];
            has_literal |= source.operand == LITERAL;
            if (source.operand < FIRST_VECTOR) source.scalar = Scalar(source.operand, operation.operands[i], code[words]);
        }
    }
    words += has_literal || steps[0].neighbours;
    if (steps.size() == 1)
        return {words, [step = steps[0]](Wave &wave) {
                    Values results;
                    step.write(wave, results, step.compute(wave, results));
                }};
    // Neither of a pair sees the other's result.
    return {words, [x = steps[0], y = steps[1]](Wave &wave) {
                Values first, second;
                u64 lanes = x.compute(wave, first);
                y.write(wave, second, y.compute(wave, second));
                x.write(wave, first, lanes);
            }};
}

void read_prefix(VectorStep &step, u32 word) {
    if (!Neighbours::is_prefix(step.sources[0].operand)) return;
    step.neighbours.emplace(step.sources[0].operand, word);
    step.sources[0].operand = FIRST_VECTOR + bits(word, 7, 0);
}

// The short encodings have two fields, and imply the third operand.
VectorStep short_step(u32 opcode, u32 target, u32 first, u32 second, u32 next_word) {
    VectorStep step = step_for(opcode, target);
    Source *sources = step.sources;
    sources[0].operand = first;
    sources[1].operand = FIRST_VECTOR + second;
    sources[2].operand = accumulates(opcode) ? FIRST_VECTOR + target : VCC;
    if (multiplies_by_literal(opcode) || adds_literal(opcode)) sources[2].operand = LITERAL;
    if (multiplies_by_literal(opcode)) std::swap(sources[1], sources[2]);
    read_prefix(step, next_word);
    for (int i = 0; i < 2 && first == 0xFA; i++) {
        sources[i].negated = bit(next_word, 20 + 2 * i);
        sources[i].absolute = bit(next_word, 21 + 2 * i);
    }
    // For 16 bits, the top bit of a register's number picks its upper half.
    for (int i = 0; i < 3; i++)
        if (is_narrow(step.operation.operands[i]) && sources[i].operand >= FIRST_VECTOR + 128) {
            sources[i].operand -= 128;
            sources[i].high = true;
        }
    if (is_narrow(step.operation.result) && target >= 128) {
        step.target -= 128;
        step.high = true;
    }
    return step;
}

// An inline constant serves both halves.
Instruction packed_fmac(const u32 *code, u32 target, u32 first, u32 second) {
    VectorStep low = step_for(FMA_F16, target), high = low;
    high.high = true;
    u32 operands[] = {first, FIRST_VECTOR + second, FIRST_VECTOR + target};
    for (int i = 0; i < 3; i++) {
        low.sources[i] = {operands[i]};
        high.sources[i] = {operands[i], operands[i] < FIRST_CONSTANT || operands[i] >= LITERAL};
    }
    return finish({low, high}, code, 1);
}

Instruction short_form(const u32 *code) {
    u32 word = code[0], group = bits(word, 30, 25);
    u32 target = bits(word, 24, 17), first = bits(word, 8, 0), second = bits(word, 16, 9);
    u32 opcode = group == 0x3F ? VOP1 + second : group == 0x3E ? target : VOP2 + group;
    if (opcode == NOP) return {1, [](Wave &wave) { wave.counts->waits++; }};
    if (opcode == PK_FMAC_F16) return packed_fmac(code, target, first, second);
    if (opcode == SWAP_B16)
        return finish({short_step(MOV_B16, target, first, 0, 0), short_step(MOV_B16, first - FIRST_VECTOR, FIRST_VECTOR + target, 0, 0)}, code, 1);
    if (Action action = across_lanes(opcode, target, {first}, 0, 0)) return {1, action};
    return finish({short_step(opcode, opcode < VOP2 ? VCC : target, first, second, code[1])}, code, 1);
}

std::array<u32, 3> long_operands(u64 word) { return {bits(word, 40, 32), bits(word, 49, 41), bits(word, 58, 50)}; }

Instruction long_form(const u32 *code, u64 word) {
    u32 opcode = bits(word, 25, 16), target = bits(word, 7, 0), op_sel = bits(word, 14, 11);
    auto operands = long_operands(word);
    if (Action action = across_lanes(opcode, target, operands, op_sel, code[2]))
        return {2u + (std::ranges::count(operands, LITERAL) > 0), action};
    VectorStep step = step_for(opcode, target);
    if (accumulates(opcode)) {
        operands[2] = FIRST_VECTOR + target;
        op_sel = (op_sel & 0b1011) | bit(op_sel, 3) << 2;
    }
    if (counts_lanes(opcode)) operands[2] = LANE_NUMBER;
    // With a carry, its register takes the place of two other fields.
    bool has_carry = step.operation.has_carry;
    step.carry_target = bits(word, 14, 8);
    for (int i = 0; i < 3; i++) {
        bool is_high = is_narrow(step.operation.operands[i]) && bit(op_sel, i);
        step.sources[i] = {operands[i], is_high, !has_carry && bit(word, 8 + i), bit(word, 61 + i)};
    }
    constexpr float SCALES[] = {1, 2, 4, 0.5};
    step.scale = SCALES[bits(word, 60, 59)];
    step.high = bit(op_sel, 3);
    step.clamps = bit(word, 15);
    read_prefix(step, code[2]);
    return finish({step}, code, 2);
}

Instruction dot_form(const u32 *code, u64 word, u32 opcode) {
    VectorStep step = step_for(opcode, bits(word, 7, 0));
    step.clamps = bit(word, 15);
    for (int i = 0; i < 3; i++) step.sources[i].operand = long_operands(word)[i];
    read_prefix(step, code[2]);
    return finish({step}, code, 2);
}

// One step for each half of the result, or one in which each operand is a float or a half.
Instruction packed_form(const u32 *code, u64 word) {
    constexpr u32 FOR_ONE_HALF[] = {595, 773, 781, 782, 824, 825, 826, 778, 780, 577, 771, 772, 777, 779,
                                    FMA_F16, VOP2 + 50, VOP2 + 53, VOP2 + 58, VOP2 + 57};
    enum { DOT4_I32 = 22, DOT4_U32, MIX_F32 = 32, MIX_LOW, MIX_HIGH };
    u32 opcode = bits(word, 22, 16);
    if (opcode == DOT4_I32) return dot_form(code, word, DOT4 + bits(word, 62, 61));
    if (opcode == DOT4_U32) return dot_form(code, word, DOT4_UNSIGNED);
    bool mixes = opcode >= MIX_F32 && opcode <= MIX_HIGH;
    if (!mixes && opcode >= std::size(FOR_ONE_HALF)) return {};
    VectorStep low = step_for(mixes ? FMA_F32 : FOR_ONE_HALF[opcode], bits(word, 7, 0));
    low.clamps = bit(word, 15);
    VectorStep high = low;
    high.high = true;
    u32 op_sel_high = bits(word, 60, 59) | bit(word, 14) << 2;
    for (int i = 0; i < 3; i++) {
        u32 operand = long_operands(word)[i];
        bool is_half = !mixes || bit(op_sel_high, i);
        if (mixes && is_half) low.operation.operands[i] = Type::F16;
        low.sources[i] = {operand, is_half && bit(word, 11 + i), mixes && bit(word, 8 + i), bit(word, 61 + i)};
        high.sources[i] = {operand, bit(op_sel_high, i), false, bit(word, 8 + i)};
    }
    read_prefix(low, code[2]);
    read_prefix(high, code[2]);
    if (!mixes) return finish({low, high}, code, 2);
    if (opcode != MIX_F32) low.operation.result = Type::F16;
    low.high = opcode == MIX_HIGH;
    return finish({low}, code, 2);
}

Instruction dual_form(const u32 *code, u64 word) {
    constexpr u32 UNKNOWN = VOP2;
    constexpr u32 OPCODES[] = {VOP2 + 43, VOP2 + 45, VOP2 + 44, VOP2 + 8, VOP2 + 3, VOP2 + 4, VOP2 + 5,
                               VOP2 + 7, VOP1 + 1, VOP2 + 1, VOP2 + 16, VOP2 + 15, UNKNOWN, UNKNOWN,
                               UNKNOWN, UNKNOWN, VOP2 + 37, VOP2 + 24, VOP2 + 27};
    if (bits(word, 21, 17) >= std::size(OPCODES)) return {};
    u32 x = bits(word, 63, 56), y = bits(word, 55, 49) * 2 + !(x % 2);
    return finish({short_step(OPCODES[bits(word, 25, 22)], x, bits(word, 8, 0), bits(word, 16, 9), 0),
                   short_step(OPCODES[bits(word, 21, 17)], y, bits(word, 40, 32), bits(word, 48, 41), 0)},
                  code, 2);
}

}  // namespace

Instruction decode_vector(const u32 *code) {
    u64 word = code[0] | u64(code[1]) << 32;
    if (!bit(word, 31)) return short_form(code);
    if (bits(word, 31, 26) == 0b110101) return long_form(code, word);
    if (bits(word, 31, 26) == 0b110010) return dual_form(code, word);
    return bits(word, 31, 24) == 0b11001100 ? packed_form(code, word) : Instruction();
}
