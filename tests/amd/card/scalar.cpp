// The scalar unit: arithmetic that is done once for a wave, and control flow.
#include <algorithm>

#include "integers.h"
#include "wave.h"

Scalar::Scalar(u32 operand, Type type, u32 literal) : operand(operand), is_pair(is_wide(type)) {
    constexpr double FRACTIONS[] = {0.5, -0.5, 1, -1, 2, -2, 4, -4, 0.15915494309189532};
    if (operand < FIRST_CONSTANT || operand == SCC) return;
    if (operand <= 208) {
        constant = operand <= 192 ? i64(operand) - 128 : 192 - i64(operand);
    } else if (operand >= 240 && operand <= 248) {
        double value = FRACTIONS[operand - 240];
        if (is_pair) constant = std::bit_cast<u64>(value);
        else if (type == Type::F16 || type == Type::F16_BITS) constant = std::bit_cast<u16>(_Float16(value));
        else constant = std::bit_cast<u32>(float(value));
    } else if (operand == LITERAL) {
        constant = type == Type::F64 ? u64(literal) << 32 : type == Type::I64 ? i64(i32(literal)) : literal;
    } else {
        throw Fault{text("unknown operand %u", operand)};
    }
    if (!is_pair) constant = u32(constant);
}

namespace {

template <class T>
constexpr Type TYPE = sizeof(T) < 8 ? Type::B32 : std::is_signed_v<T> ? Type::I64 : Type::B64;

// The fields of SOP1, SOP2, SOPC and SOPK. Each method gives the action for one shape of operation.
struct Fields {
    u32 target, first, second, literal;

    // `operation(a, b, scc)` returns the result, whose type gives its width.
    template <class A, class B = A> Action with_scc(auto operation) const {
        return [=, *this, a = Scalar(first, TYPE<A>, literal), b = Scalar(second, TYPE<B>, literal)](Wave &wave) {
            auto result = operation(A(a.read(wave)), B(b.read(wave)), wave.scc);
            wave.set(target, result, sizeof result == 8);
        };
    }

    template <class A, class B = A> Action plain(auto operation) const {
        return with_scc<A, B>([=](A a, B b, bool &) { return operation(a, b); });
    }

    // Sets SCC if the result is not zero.
    template <class A, class B = A> Action testing(auto operation) const {
        return with_scc<A, B>([=](A a, B b, bool &scc) {
            auto result = operation(a, b);
            scc = result != 0;
            return result;
        });
    }

    template <class A, class B = A> Action compare(auto test) const {
        Fields fields{NO_REGISTER, first, second, literal};
        return fields.testing<A, B>([=](A a, B b) { return u32(test(a, b)); });
    }

    // `operation(a, exec)` gives the new mask of active lanes. The result is that, or the old one.
    template <class T> Action save_exec(auto operation, bool gives_new = false) const {
        return [=, *this, a = Scalar(first, TYPE<T>, literal)](Wave &wave) {
            T old = wave.pair(EXEC), next = operation(T(a.read(wave)), old);
            wave.set(target, gives_new ? next : old, sizeof(T) == 8);
            wave.set(EXEC, next, sizeof(T) == 8);
            wave.scc = next != 0;
        };
    }
};

// In the order in which SOPC and SOPK number them.
template <class T> Action comparison(Fields fields, u32 number) {
    switch (number) {
    case 0: return fields.compare<T>(std::equal_to());
    case 1: return fields.compare<T>(std::not_equal_to());
    case 2: return fields.compare<T>(std::greater());
    case 3: return fields.compare<T>(std::greater_equal());
    case 4: return fields.compare<T>(std::less());
    default: return fields.compare<T>(std::less_equal());
    }
}

enum Logic { AND, OR, XOR, NAND, NOR, XNOR, AND_NOT1, OR_NOT1, AND_NOT0, OR_NOT0 };

template <class T> auto logic(u32 kind) {
    return [kind](T a, T b) -> T {
        switch (kind) {
        case AND: return a & b;
        case OR: return a | b;
        case XOR: return a ^ b;
        case NAND: return ~(a & b);
        case NOR: return ~(a | b);
        case XNOR: return ~(a ^ b);
        case AND_NOT1: return a & ~b;
        case OR_NOT1: return a | ~b;
        case AND_NOT0: return ~a & b;
        default: return ~a | b;
        }
    };
}

u32 with_carry(u64 wide, bool &scc) {
    scc = wide >> 32;
    return wide;
}

i32 with_overflow(i64 wide, bool &scc) {
    scc = wide != i32(wide);
    return wide;
}

template <class T> T field_of(T value, u32 place) { return bit_field(value, place, bits(place, 22, 16)); }
template <class T> T choose(T a, T b, bool &scc) { return scc ? a : b; }
template <class T> T least(T a, T b, bool &scc) { return (scc = a < b) ? a : b; }
template <class T> T greatest(T a, T b, bool &scc) { return (scc = a >= b) ? a : b; }
u32 magnitude(u32 value) { return i32(value) < 0 ? -value : value; }

Action two_operands(u32 opcode, Fields f) {
    if (opcode >= 22 && opcode <= 37) {
        u32 kind = (opcode - 22) / 2;
        return opcode % 2 ? f.testing<u64>(logic<u64>(kind)) : f.testing<u32>(logic<u32>(kind));
    }
    switch (opcode) {
    case 0: return f.with_scc<u32>([](u64 a, u32 b, bool &scc) { return with_carry(a + b, scc); });  // s_add_u32
    case 1: return f.with_scc<u32>([](u64 a, u32 b, bool &scc) { return with_carry(a - b, scc); });  // s_sub_u32
    case 2: return f.with_scc<i32>([](i64 a, i32 b, bool &scc) { return with_overflow(a + b, scc); });  // s_add_i32
    case 3: return f.with_scc<i32>([](i64 a, i32 b, bool &scc) { return with_overflow(a - b, scc); });  // s_sub_i32
    case 4: return f.with_scc<u32>([](u64 a, u32 b, bool &scc) { return with_carry(a + b + scc, scc); });  // s_addc_u32
    case 5: return f.with_scc<u32>([](u64 a, u32 b, bool &scc) { return with_carry(a - b - scc, scc); });  // s_subb_u32
    case 6: return f.testing<u32>([](u32 a, u32 b) { return magnitude(a - b); });  // s_absdiff_i32
    case 8: return f.testing<u32>([](u32 a, u32 b) { return a << b % 32; });  // s_lshl_b32
    case 9: return f.testing<u64, u32>([](u64 a, u32 b) { return a << b % 64; });  // s_lshl_b64
    case 10: return f.testing<u32>([](u32 a, u32 b) { return a >> b % 32; });  // s_lshr_b32
    case 11: return f.testing<u64, u32>([](u64 a, u32 b) { return a >> b % 64; });  // s_lshr_b64
    case 12: return f.testing<i32, u32>([](i32 a, u32 b) { return a >> b % 32; });  // s_ashr_i32
    case 13: return f.testing<i64, u32>([](i64 a, u32 b) { return a >> b % 64; });  // s_ashr_i64
    case 14 ... 17: {  // s_lshl1_add_u32 to s_lshl4_add_u32
        // AMD's manual counts the bits shifted out as a carry. Mesa takes them to be lost.
        u64 kept = setting("AMD_CARD_SHIFT_CARRIES", 0) ? ~u64{0} : ~u32{0};
        return f.with_scc<u32>([=](u64 a, u32 b, bool &scc) { return with_carry((a << (opcode - 13) & kept) + b, scc); });
    }
    case 18: return f.with_scc<i32>(least<i32>);
    case 19: return f.with_scc<u32>(least<u32>);
    case 20: return f.with_scc<i32>(greatest<i32>);
    case 21: return f.with_scc<u32>(greatest<u32>);
    case 38: return f.testing<u32, u32>(field_of<u32>);
    case 39: return f.testing<i32, u32>(field_of<i32>);
    case 40: return f.testing<u64, u32>(field_of<u64>);
    case 41: return f.testing<i64, u32>(field_of<i64>);
    case 42: return f.plain<u32>(bit_mask<u32>);
    case 43: return f.plain<u32>(bit_mask<u64>);
    case 44: return f.plain<u32>(std::multiplies());
    case 45: return f.plain<u32>([](u64 a, u32 b) { return u32(a * b >> 32); });  // s_mul_hi_u32
    case 46: return f.plain<i32>([](i64 a, i32 b) { return u32(a * b >> 32); });  // s_mul_hi_i32
    case 48: return f.with_scc<u32>(choose<u32>);
    case 49: return f.with_scc<u64>(choose<u64>);
    case 50: return f.plain<u32>([](u32 a, u32 b) { return u16(a) | b << 16; });  // s_pack_ll_b32_b16
    case 51: return f.plain<u32>([](u32 a, u32 b) { return u16(a) | b >> 16 << 16; });  // s_pack_lh_b32_b16
    case 52: return f.plain<u32>([](u32 a, u32 b) { return a >> 16 | b >> 16 << 16; });  // s_pack_hh_b32_b16
    case 53: return f.plain<u32>([](u32 a, u32 b) { return a >> 16 | b << 16; });  // s_pack_hl_b32_b16
    default: return {};
    }
}

u64 double_each_bit(u32 value, u32) {
    u64 result = 0;
    for (int i = 0; i < 64; i++) result |= u64(bit(value, i / 2)) << i;
    return result;
}

// Each group of four bits becomes all ones, unless it is all zeros.
template <class T> T whole_quads(T mask, u32) { return ((mask | mask >> 1 | mask >> 2 | mask >> 3) & ~T{0} / 15) * 15; }

// The second operand is the target's old value.
Action one_operand(u32 opcode, Fields f) {
    constexpr u32 GET_REALTIME = 131;
    if (opcode >= 32 && opcode <= 51) {
        constexpr Logic KINDS[] = {AND, OR, XOR, NAND, NOR, XNOR, AND_NOT0, OR_NOT0, AND_NOT1, OR_NOT1};
        Logic kind = KINDS[(opcode - 32) / 2];
        return opcode % 2 ? f.save_exec<u64>(logic<u64>(kind)) : f.save_exec<u32>(logic<u32>(kind));
    }
    switch (opcode) {
    case 0: return f.plain<u32>([](u32 a, u32) { return a; });  // s_mov_b32
    case 1: return f.plain<u64>([](u64 a, u64) { return a; });  // s_mov_b64
    case 2: return f.with_scc<u32>(choose<u32>);
    case 3: return f.with_scc<u64>(choose<u64>);
    case 4: return f.plain<u32>([](u32 a, u32) { return reverse_bits(a); });
    case 5: return f.plain<u64>([](u64 a, u64) { return reverse_bits(a); });
    case 8: return f.plain<u32>([](u32 a, u32) { return lowest_one(a); });
    case 9: return f.plain<u64, u32>([](u64 a, u32) { return lowest_one(a); });
    case 10: return f.plain<u32>([](u32 a, u32) { return leading_zeros(a); });
    case 11: return f.plain<u64, u32>([](u64 a, u32) { return leading_zeros(a); });
    case 12: return f.plain<i32>([](i32 a, i32) { return leading_sign_bits(a); });
    case 13: return f.plain<i64, u32>([](i64 a, u32) { return leading_sign_bits(a); });
    case 14: return f.plain<u32>([](i8 a, u32) { return i32(a); });  // s_sext_i32_i8
    case 15: return f.plain<u32>([](i16 a, u32) { return i32(a); });  // s_sext_i32_i16
    case 16: return f.plain<u32>([](u32 at, u32 old) { return old & ~(1u << at % 32); });  // s_bitset0_b32
    case 17: return f.plain<u32, u64>([](u32 at, u64 old) { return old & ~(u64{1} << at % 64); });  // s_bitset0_b64
    case 18: return f.plain<u32>([](u32 at, u32 old) { return old | 1u << at % 32; });  // s_bitset1_b32
    case 19: return f.plain<u32, u64>([](u32 at, u64 old) { return old | u64{1} << at % 64; });  // s_bitset1_b64
    case 20: return f.plain<u32>(double_each_bit);
    case 21: return f.testing<u32>([](u32 a, u32) { return magnitude(a); });
    case 22: return f.testing<u32>([](u32 a, u32) { return std::popcount(~a); });
    case 23: return f.testing<u64, u32>([](u64 a, u32) { return std::popcount(~a); });
    case 24: return f.testing<u32>([](u32 a, u32) { return std::popcount(a); });
    case 25: return f.testing<u64, u32>([](u64 a, u32) { return std::popcount(a); });
    case 28: return f.testing<u32, u32>(whole_quads<u32>);
    case 29: return f.testing<u64, u32>(whole_quads<u64>);
    case 30: return f.testing<u32>([](u32 a, u32) { return ~a; });
    case 31: return f.testing<u64>([](u64 a, u64) { return ~a; });
    case 54: return f.save_exec<u32>(logic<u32>(AND_NOT1), true);  // s_and_not1_wrexec_b32
    case 55: return f.save_exec<u64>(logic<u64>(AND_NOT1), true);
    case 71: return [f](Wave &wave) { wave.set(f.target, wave.pc, true); };  // s_getpc_b64
    case 72: return [f](Wave &wave) { wave.pc = canonical(wave.pair(f.first)); };  // s_setpc_b64
    case 77:  // s_sendmsg_rtn_b64
        if (f.first != GET_REALTIME) return {};
        return [f](Wave &wave) { wave.set(f.target, clock_ticks(), true); };
    default: return {};
    }
}

Action test(u32 opcode, Fields f) {
    switch (opcode) {
    case 0 ... 5: return comparison<i32>(f, opcode);
    case 6 ... 11: return comparison<u32>(f, opcode - 6);
    case 12: case 13: return f.compare<u32>([=](u32 a, u32 at) { return bit(a, at % 32) == opcode % 2; });  // s_bitcmp
    case 14: case 15: return f.compare<u64, u32>([=](u64 a, u32 at) { return bit(a, at % 64) == opcode % 2; });
    case 16: case 17: return comparison<u64>(f, opcode - 16);
    default: return {};
    }
}

// Every access ends at once here, so there is nothing to wait for.
void wait(Wave &wave) { wave.counts->waits++; }

Action with_immediate(u32 opcode, u32 target, u16 immediate) {
    constexpr u16 CYCLE_COUNTER = 19 << 11 | 29;
    Fields f{target, target, LITERAL, u32(i16(immediate))};
    switch (opcode) {
    case 0: return f.plain<u32>([](u32, u32 b) { return b; });  // s_movk_i32
    case 2: return f.with_scc<u32>([](u32 a, u32 b, bool &scc) { return scc ? b : a; });  // s_cmovk_i32
    case 3 ... 8: return comparison<i32>(f, opcode - 3);
    case 9 ... 14: return comparison<u32>({target, target, LITERAL, immediate}, opcode - 9);
    case 15: return two_operands(2, f);  // s_addk_i32
    case 16: return two_operands(44, f);  // s_mulk_i32
    case 17:  // s_getreg_b32
        if (immediate != CYCLE_COUNTER) return {};
        return [=](Wave &wave) { wave.set(target, bits(clock_ticks(), 19, 0), false); };
    case 24 ... 27: return wait;
    default: return {};
    }
}

Action control(u32 opcode, u16 immediate) {
    auto branch = [distance = i16(immediate) * 4](auto is_taken) -> Action {
        return [=](Wave &wave) { wave.pc += is_taken(wave) ? distance : 0; };
    };
    auto set_mode = [=](int at) -> Action {
        return [=](Wave &wave) { wave.float_mode = (wave.float_mode & ~(15 << at)) | immediate % 16 << at; };
    };
    constexpr u16 FREE_REGISTERS = 3;
    switch (opcode) {
    // s_nop, s_sleep, s_set_inst_prefetch_distance, s_clause, s_delay_alu, waits and s_setprio
    case 0: case 3 ... 5: case 7 ... 10: case 53: return wait;
    case 17: return set_mode(0);  // s_round_mode
    case 18: return set_mode(4);  // s_denorm_mode
    case 32: return branch([](Wave &) { return true; });
    case 33: return branch([](Wave &wave) { return !wave.scc; });
    case 34: return branch([](Wave &wave) { return wave.scc; });
    case 35: return branch([](Wave &wave) { return !wave.mask(VCC); });
    case 36: return branch([](Wave &wave) { return wave.mask(VCC); });
    case 37: return branch([](Wave &wave) { return !wave.active(); });
    case 38: return branch([](Wave &wave) { return wave.active(); });
    case 48: return [](Wave &wave) { wave.state = Wave::ENDED; };
    case 54: return immediate == FREE_REGISTERS ? Action(wait) : Action();  // s_sendmsg
    case 61: return [](Wave &wave) { wave.state = Wave::AT_BARRIER; };
    default: return {};
    }
}

}  // namespace

Instruction decode_scalar(const u32 *code) {
    u32 word = code[0];
    Fields f{bits(word, 22, 16), bits(word, 7, 0), bits(word, 15, 8), code[1]};
    u32 words = 1 + (f.first == LITERAL || f.second == LITERAL);
    switch (bits(word, 29, 23)) {
    case 0x7F: return {1, control(bits(word, 22, 16), word)};
    case 0x7E: return {words, test(bits(word, 22, 16), f)};
    case 0x7D: return {words, one_operand(bits(word, 15, 8), {f.target, f.first, f.target, f.literal})};
    case 0x60 ... 0x7C: return {1, with_immediate(bits(word, 27, 23), f.target, word)};
    default: return {words, two_operands(bits(word, 29, 23), f)};
    }
}
