#include "integers.h"
#include "operations.h"

namespace {

i64 signed24(u32 value) { return sign_extend(value, 24); }
i64 unsigned24(u32 value) { return bits(value, 23, 0); }

u32 permute_bytes(u64 bytes, u32 choices) {
    u32 result = 0;
    for (int at = 0; at < 32; at += 8) {
        u8 choice = choices >> at, byte = choice == 12 ? 0 : 0xFF;
        if (choice < 8) byte = bytes >> choice * 8;
        else if (choice < 12) byte = bit(bytes, (choice - 8) * 16 + 15) ? 0xFF : 0;
        result |= u32(byte) << at;
    }
    return result;
}

template <class T> void add_orderings(Operations &t, u32 min, u32 max, u32 min3) {
    t[min] = operation([](T a, T b) { return std::min(a, b); });
    t[max] = operation([](T a, T b) { return std::max(a, b); });
    t[min3] = operation([](T a, T b, T c) { return std::min(std::min(a, b), c); });
    t[min3 + 3] = operation([](T a, T b, T c) { return std::max(std::max(a, b), c); });
    t[min3 + 6] = operation([](T a, T b, T c) { return std::clamp(c, std::min(a, b), std::max(a, b)); });  // med3
}

template <class T> u32 pack_saturated(i64 low, i64 high) {
    auto narrow = [](i64 value) { return u16(std::clamp<i64>(value, std::numeric_limits<T>::min(), std::numeric_limits<T>::max())); };
    return narrow(low) | u32(narrow(high)) << 16;
}

// Of four pairs of bytes.
template <class A, class B> i64 dot(u32 a, u32 b) {
    i64 sum = 0;
    for (int at = 0; at < 32; at += 8) sum += A(a >> at) * B(b >> at);
    return sum;
}

u32 masked_distance(u32 a, u32 b) {
    u32 sum = 0;
    for (int at = 0; at < 32; at += 8) sum += u8(b >> at) ? std::abs(u8(a >> at) - u8(b >> at)) : 0;
    return sum;
}

void add_sums(Operations &t) {
    t[VOP2 + 37] = exact<u32>([](u32 a, u32 b) { return i64(a) + b; });  // v_add_nc_u32
    t[VOP2 + 38] = exact<u32>([](u32 a, u32 b) { return i64(a) - b; });  // v_sub_nc_u32
    t[VOP2 + 39] = exact<u32>([](u32 a, u32 b) { return i64(b) - a; });  // v_subrev_nc_u32
    t[805] = exact<i32>([](i32 a, i32 b) { return i64(a) - b; });  // v_sub_nc_i32
    t[806] = exact<i32>([](i32 a, i32 b) { return i64(a) + b; });  // v_add_nc_i32
    t[771] = exact<u16>([](u16 a, u16 b) { return a + b; });  // v_add_nc_u16
    t[772] = exact<u16>([](u16 a, u16 b) { return a - b; });  // v_sub_nc_u16
    t[781] = exact<i16>([](i16 a, i16 b) { return a + b; });  // v_add_nc_i16
    t[782] = exact<i16>([](i16 a, i16 b) { return a - b; });  // v_sub_nc_i16
    t[768] = carrying<~0u>([](u32 a, u32 b) { return Carrying(u64(a) + b); });  // v_add_co_u32
    t[769] = carrying<0>([](u32 a, u32 b) { return Carrying(u64(a) - b); });  // v_sub_co_u32
    t[770] = carrying<0>([](u32 a, u32 b) { return Carrying(u64(b) - a); });  // v_subrev_co_u32
    t[VOP2 + 32] = carrying<~0u>([](u32 a, u32 b, bool carry) { return Carrying(u64(a) + b + carry); });  // v_add_co_ci_u32
    t[VOP2 + 33] = carrying<0>([](u32 a, u32 b, bool carry) { return Carrying(u64(a) - b - carry); });  // v_sub_co_ci_u32
    t[VOP2 + 34] = carrying<0>([](u32 a, u32 b, bool carry) { return Carrying(u64(b) - a - carry); });  // v_subrev_co_ci_u32
    t[597] = operation([](u32 a, u32 b, u32 c) { return a + b + c; });  // v_add3_u32
    t[581] = operation([](u32 a, u32 b, u32 c) { return (a ^ b) + c; });  // v_xad_u32
    t[582] = operation([](u32 a, u32 b, u32 c) { return (a << b % 32) + c; });  // v_lshl_add_u32
    t[583] = operation([](u32 a, u32 b, u32 c) { return (a + b) << c % 32; });  // v_add_lshl_u32
}

void add_products(Operations &t) {
    t[VOP2 + 9] = exact<i32>([](u32 a, u32 b) { return signed24(a) * signed24(b); });  // v_mul_i32_i24
    t[VOP2 + 10] = operation([](u32 a, u32 b) { return u32(signed24(a) * signed24(b) >> 32); });  // v_mul_hi_i32_i24
    t[VOP2 + 11] = exact<u32>([](u32 a, u32 b) { return unsigned24(a) * unsigned24(b); });  // v_mul_u32_u24
    t[VOP2 + 12] = operation([](u32 a, u32 b) { return u32(unsigned24(a) * unsigned24(b) >> 32); });  // v_mul_hi_u32_u24
    t[522] = exact<i32>([](u32 a, u32 b, i32 c) { return signed24(a) * signed24(b) + c; });  // v_mad_i32_i24
    t[523] = exact<u32>([](u32 a, u32 b, u32 c) { return unsigned24(a) * unsigned24(b) + c; });  // v_mad_u32_u24
    t[577] = exact<u16>([](u16 a, u16 b, u16 c) { return i64(a) * b + c; });  // v_mad_u16
    t[595] = exact<i16>([](i16 a, i16 b, i16 c) { return a * b + c; });  // v_mad_i16
    t[601] = exact<u32>([](u16 a, u16 b, u32 c) { return i64(a) * b + c; });  // v_mad_u32_u16
    t[602] = exact<i32>([](i16 a, i16 b, i32 c) { return i64(a) * b + c; });  // v_mad_i32_i16
    t[773] = exact<u16>([](u16 a, u16 b) { return i64(a) * b; });  // v_mul_lo_u16
    t[812] = operation([](u32 a, u32 b) { return a * b; });  // v_mul_lo_u32
    t[813] = operation([](u32 a, u32 b) { return u32(u64(a) * b >> 32); });  // v_mul_hi_u32
    t[814] = operation([](i32 a, i32 b) { return u32(i64(a) * b >> 32); });  // v_mul_hi_i32
    t[569] = exact<u32>([](u32 a, u32 b, u32 c) { return i64(c) + masked_distance(a, b); });  // v_msad_u8
    t[DOT4] = exact<i32>([](u32 a, u32 b, i32 c) { return dot<u8, u8>(a, b) + c; });
    t[DOT4 + 1] = exact<i32>([](u32 a, u32 b, i32 c) { return dot<i8, u8>(a, b) + c; });
    t[DOT4 + 2] = exact<i32>([](u32 a, u32 b, i32 c) { return dot<u8, i8>(a, b) + c; });
    t[DOT4 + 3] = exact<i32>([](u32 a, u32 b, i32 c) { return dot<i8, i8>(a, b) + c; });
    t[DOT4_UNSIGNED] = exact<u32>([](u32 a, u32 b, u32 c) { return dot<u8, u8>(a, b) + c; });
}

void add_shifts(Operations &t) {
    t[824] = operation([](u16 by, u16 a) { return u16(a << by % 16); });
    t[825] = operation([](u16 by, u16 a) { return u16(a >> by % 16); });
    t[826] = operation([](u16 by, i16 a) { return i16(a >> by % 16); });
    t[VOP2 + 24] = operation([](u32 by, u32 a) { return a << by % 32; });
    t[VOP2 + 25] = operation([](u32 by, u32 a) { return a >> by % 32; });
    t[VOP2 + 26] = operation([](u32 by, i32 a) { return a >> by % 32; });
    t[828] = operation([](u32 by, u64 a) { return a << by % 64; });
    t[829] = operation([](u32 by, u64 a) { return a >> by % 64; });
    t[830] = operation([](u32 by, i64 a) { return a >> by % 64; });
    t[534] = operation([](u32 high, u32 low, u32 by) { return u32((u64(high) << 32 | low) >> by % 32); });  // v_alignbit_b32
    t[535] = operation([](u32 high, u32 low, u32 by) { return u32((u64(high) << 32 | low) >> by % 4 * 8); });  // v_alignbyte_b32
    t[598] = operation([](u32 a, u32 by, u32 c) { return a << by % 32 | c; });  // v_lshl_or_b32
}

void add_bit_operations(Operations &t) {
    t[VOP2 + 27] = operation([](u32 a, u32 b) { return a & b; });
    t[VOP2 + 28] = operation([](u32 a, u32 b) { return a | b; });
    t[VOP2 + 29] = operation([](u32 a, u32 b) { return a ^ b; });
    t[VOP2 + 30] = operation([](u32 a, u32 b) { return ~(a ^ b); });
    t[VOP1 + 55] = operation([](u32 a) { return ~a; });
    t[866] = operation([](u16 a, u16 b) { return u16(a & b); });
    t[867] = operation([](u16 a, u16 b) { return u16(a | b); });
    t[868] = operation([](u16 a, u16 b) { return u16(a ^ b); });
    t[VOP1 + 105] = operation([](u16 a) { return u16(~a); });
    t[576] = operation([](u32 a, u32 b, u32 c) { return a ^ b ^ c; });
    t[599] = operation([](u32 a, u32 b, u32 c) { return (a & b) | c; });
    t[600] = operation([](u32 a, u32 b, u32 c) { return a | b | c; });
    t[530] = operation([](u32 mask, u32 a, u32 b) { return (mask & a) | (~mask & b); });  // v_bfi_b32
    t[528] = operation([](u32 a, u32 offset, u32 width) { return bit_field(a, offset, width % 32); });
    t[529] = operation([](i32 a, u32 offset, u32 width) { return bit_field(a, offset, width % 32); });
    t[797] = operation([](u32 width, u32 offset) { return bit_mask<u32>(width, offset); });
    t[VOP1 + 56] = operation([](u32 a) { return reverse_bits(a); });
    t[VOP1 + 57] = operation([](u32 a) { return leading_zeros(a); });
    t[VOP1 + 58] = operation([](u32 a) { return lowest_one(a); });
    t[VOP1 + 59] = operation([](i32 a) { return leading_sign_bits(a); });
    t[798] = operation([](u32 a, u32 b) { return std::popcount(a) + b; });  // v_bcnt_u32_b32
    // v_mbcnt_lo_u32_b32 and v_mbcnt_hi_u32_b32. The decoder gives the lane's number.
    t[799] = operation([](u32 a, u32 b, u32 lane) { return std::popcount(a & ((u64{1} << lane) - 1)) + b; });
    t[800] = operation([](u32 a, u32 b, u32 lane) { return std::popcount(u64(a) << 32 & ((u64{1} << lane) - 1)) + b; });
}

void add_moves(Operations &t) {
    t[VOP1 + 1] = operation([](u32 a) { return a; });  // v_mov_b32
    t[VOP1 + 28] = operation([](u16 a) { return a; });  // v_mov_b16
    t[VOP2 + 1] = operation([](u32 a, u32 b, bool takes_b) { return takes_b ? b : a; });  // v_cndmask_b32
    t[605] = operation([](u16 a, u16 b, bool takes_b) { return takes_b ? b : a; });  // v_cndmask_b16
    t[VOP1 + 106] = operation([](i16 a) { return i32(a); });
    t[VOP1 + 107] = operation([](u16 a) { return u32(a); });
    t[580] = operation([](u32 high, u32 low, u32 choices) { return permute_bytes(u64(high) << 32 | low, choices); });
    t[785] = operation([](HalfBits low, HalfBits high) { return low | u32(high) << 16; });  // v_pack_b32_f16
    t[803] = operation([](u32 low, u32 high) { return pack_saturated<u16>(low, high); });
    t[804] = operation([](i32 low, i32 high) { return pack_saturated<i16>(low, high); });
}

}  // namespace

void add_integer_operations(Operations &t) {
    add_sums(t);
    add_products(t);
    add_shifts(t);
    add_bit_operations(t);
    add_moves(t);
    add_orderings<i32>(t, VOP2 + 17, VOP2 + 18, 538);
    add_orderings<u32>(t, VOP2 + 19, VOP2 + 20, 539);
    add_orderings<i16>(t, 780, 778, 586);
    add_orderings<u16>(t, 779, 777, 587);
    t[610] = operation([](u32 a, u32 b, u32 c) { return std::min(std::max(a, b), c); });
    t[611] = operation([](u32 a, u32 b, u32 c) { return std::max(std::min(a, b), c); });
    t[612] = operation([](i32 a, i32 b, i32 c) { return std::min(std::max(a, b), c); });
    t[613] = operation([](i32 a, i32 b, i32 c) { return std::max(std::min(a, b), c); });
}
