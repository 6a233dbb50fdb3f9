// Rounding and the flushing of denormals follow the wave's mode, and are done by the caller.
#include <immintrin.h>

#include <cmath>
#include <numbers>

#include "operations.h"

namespace {

// A NaN loses, and -0 is less than +0.
template <class T> T least(T a, T b) { return b != b || a < b || (a == b && std::signbit(a)) ? a : b; }
template <class T> T greatest(T a, T b) { return b != b || a > b || (a == b && !std::signbit(a)) ? a : b; }

float median(float a, float b, float c) {
    if (a != a || b != b || c != c) return least(least(a, b), c);
    return greatest(least(a, b), least(greatest(a, b), c));
}

template <class R> R saturate(double value) {
    if (value != value) return 0;
    return R(std::clamp<double>(value, std::numeric_limits<R>::min(), std::numeric_limits<R>::max()));
}

template <class T> T fraction(T value, T below_one) { return std::min(value - std::floor(value), below_one); }

template <class T> T mantissa(T value) {
    int exponent;
    return std::frexp(value, &exponent);
}

template <class T> i32 exponent(T value) { return std::isfinite(value) && value != 0 ? std::ilogb(value) + 1 : 0; }

// The transcendental unit knows no denormal floats, whatever the mode.
float flushed(double value) {
    float result = value;
    return std::abs(result) < std::numeric_limits<float>::min() ? std::copysign(0.0f, result) : result;
}

// AMD's manual promises only 2^29 ULP for these estimates, which the compiler must refine.
double estimate(double value) {
    return std::isnormal(value) ? std::bit_cast<double>(std::bit_cast<u64>(value) >> 28 << 28) : value;
}

// Of an angle in whole turns, and exact at the quarters.
double sine(double turns) {
    if (turns == 0) return turns;
    turns -= std::nearbyint(turns);
    if (std::abs(turns) > 0.25) turns = std::copysign(0.5, turns) - turns;
    return std::sin(2 * std::numbers::pi * turns);
}

// Rounded to odd, so that rounding again to a half is as good as rounding once.
float fused_for_half(float a, float b, float c) {
    double sum = double(a) * b + c;
    float rounded = sum;
    if (rounded == sum || !std::isfinite(sum) || std::bit_cast<u32>(rounded) % 2) return rounded;
    return std::nextafter(rounded, sum > rounded ? INFINITY : -INFINITY);
}

Operation retyped(Operation operation, Type result, Type operand) {
    operation.result = result;
    operation.operands[0] = operand;
    return operation;
}

void add_arithmetic(Operations &t) {
    auto both = [&](u32 single, u32 half, Operation operation) {
        t[single] = operation;
        t[half] = on_halves(operation);
    };
    both(VOP2 + 3, VOP2 + 50, operation([](float a, float b) { return a + b; }));
    both(VOP2 + 4, VOP2 + 51, operation([](float a, float b) { return a - b; }));
    both(VOP2 + 5, VOP2 + 52, operation([](float a, float b) { return b - a; }));
    both(VOP2 + 8, VOP2 + 53, operation([](float a, float b) { return a * b; }));
    both(VOP2 + 15, VOP2 + 58, operation([](float a, float b) { return least(a, b); }));
    both(VOP2 + 16, VOP2 + 57, operation([](float a, float b) { return greatest(a, b); }));
    both(537, 585, operation([](float a, float b, float c) { return least(least(a, b), c); }));
    both(540, 588, operation([](float a, float b, float c) { return greatest(greatest(a, b), c); }));
    both(543, 591, operation([](float a, float b, float c) { return median(a, b, c); }));
    both(606, 608, operation([](float a, float b, float c) { return least(greatest(a, b), c); }));
    both(607, 609, operation([](float a, float b, float c) { return greatest(least(a, b), c); }));
    both(VOP1 + 33, VOP1 + 93, operation([](float a) { return std::trunc(a); }));
    both(VOP1 + 34, VOP1 + 92, operation([](float a) { return std::ceil(a); }));
    both(VOP1 + 35, VOP1 + 94, operation([](float a) { return __builtin_roundevenf(a); }));
    both(VOP1 + 36, VOP1 + 91, operation([](float a) { return std::floor(a); }));
    both(VOP1 + 64, VOP1 + 89, operation([](float a) { return mantissa(a); }));
    both(VOP1 + 37, VOP1 + 88, operation([](float a) { return flushed(std::exp2(double(a))); }));
    both(VOP1 + 39, VOP1 + 87, operation([](float a) { return flushed(std::log2(double(flushed(a)))); }));
    both(VOP1 + 42, VOP1 + 84, operation([](float a) { return flushed(1.0 / flushed(a)); }));
    both(VOP1 + 46, VOP1 + 86, operation([](float a) { return flushed(1 / std::sqrt(double(flushed(a)))); }));
    both(VOP1 + 51, VOP1 + 85, operation([](float a) { return std::sqrt(flushed(a)); }));
    both(VOP1 + 53, VOP1 + 96, operation([](float a) { return float(sine(a)); }));
    both(VOP1 + 54, VOP1 + 97, operation([](float a) { return float(sine(std::remainder(a, 1.0) + 0.25)); }));
    t[VOP1 + 43] = t[VOP1 + 42];  // v_rcp_iflag_f32
    t[VOP1 + 32] = operation([](float a) { return fraction(a, 1 - 0x1p-24f); });
    t[VOP1 + 95] = on_halves(operation([](float a) { return fraction(a, 1 - 0x1p-11f); }));
    t[VOP1 + 63] = operation([](float a) { return exponent(a); });
    t[VOP1 + 90] = on_halves(operation([](float a) { return i16(exponent(a)); }));
    t[796] = operation([](float a, i32 power) { return std::ldexp(a, power); });
    t[VOP2 + 59] = on_halves(operation([](float a, i16 power) { return std::ldexp(a, std::clamp<int>(power, -64, 64)); }));
    // v_fma, v_fmac, v_fmamk and v_fmaak, which differ only in where the operands come from.
    for (u32 opcode : {531u, VOP2 + 43, VOP2 + 44, VOP2 + 45})
        t[opcode] = operation([](float a, float b, float c) { return std::fma(a, b, c); });
    for (u32 opcode : {584u, VOP2 + 54, VOP2 + 55, VOP2 + 56})
        t[opcode] = on_halves(operation([](float a, float b, float c) { return fused_for_half(a, b, c); }));
    // The "dx9_zero" forms, in which zero times anything is zero.
    t[VOP2 + 7] = operation([](float a, float b) { return a == 0 || b == 0 ? 0 : a * b; });
    t[521] = t[VOP2 + 6] = operation([](float a, float b, float c) { return a == 0 || b == 0 ? c + 0 : std::fma(a, b, c); });
}

void add_doubles(Operations &t) {
    t[807] = operation([](double a, double b) { return a + b; });
    t[808] = operation([](double a, double b) { return a * b; });
    t[532] = operation([](double a, double b, double c) { return std::fma(a, b, c); });
    t[809] = operation([](double a, double b) { return least(a, b); });
    t[810] = operation([](double a, double b) { return greatest(a, b); });
    t[811] = operation([](double a, i32 power) { return std::ldexp(a, power); });
    t[VOP1 + 23] = operation([](double a) { return std::trunc(a); });
    t[VOP1 + 24] = operation([](double a) { return std::ceil(a); });
    t[VOP1 + 25] = operation([](double a) { return __builtin_roundeven(a); });
    t[VOP1 + 26] = operation([](double a) { return std::floor(a); });
    t[VOP1 + 47] = operation([](double a) { return estimate(1 / a); });
    t[VOP1 + 49] = operation([](double a) { return estimate(1 / std::sqrt(a)); });
    t[VOP1 + 52] = operation([](double a) { return estimate(std::sqrt(a)); });
    t[VOP1 + 60] = operation([](double a) { return exponent(a); });
    t[VOP1 + 61] = operation([](double a) { return mantissa(a); });
    t[VOP1 + 62] = operation([](double a) { return fraction(a, 1 - 0x1p-53); });
}

void add_conversions(Operations &t) {
    t[VOP1 + 3] = operation([](double a) { return saturate<i32>(a); });
    t[VOP1 + 21] = operation([](double a) { return saturate<u32>(a); });
    t[VOP1 + 7] = operation([](float a) { return saturate<u32>(a); });
    t[VOP1 + 8] = operation([](float a) { return saturate<i32>(a); });
    t[VOP1 + 12] = operation([](float a) { return saturate<i32>(std::floor(a + 0.5)); });  // v_cvt_nearest_i32_f32
    t[VOP1 + 13] = operation([](float a) { return saturate<i32>(std::floor(a)); });  // v_cvt_floor_i32_f32
    t[VOP1 + 82] = on_halves(operation([](float a) { return saturate<u16>(a); }));
    t[VOP1 + 83] = on_halves(operation([](float a) { return saturate<i16>(a); }));
    t[VOP1 + 4] = operation([](i32 a) { return double(a); });
    t[VOP1 + 22] = operation([](u32 a) { return double(a); });
    t[VOP1 + 5] = operation([](i32 a) { return float(a); });
    t[VOP1 + 6] = operation([](u32 a) { return float(a); });
    t[VOP1 + 80] = on_halves(operation([](u16 a) { return float(a); }));
    t[VOP1 + 81] = on_halves(operation([](i16 a) { return float(a); }));
    t[VOP1 + 17] = operation([](u32 a) { return float(u8(a)); });
    t[VOP1 + 18] = operation([](u32 a) { return float(u8(a >> 8)); });
    t[VOP1 + 19] = operation([](u32 a) { return float(u8(a >> 16)); });
    t[VOP1 + 20] = operation([](u32 a) { return float(u8(a >> 24)); });
    t[VOP1 + 15] = operation([](double a) { return float(a); });
    t[VOP1 + 16] = operation([](float a) { return double(a); });
    Operation same = operation([](float a) { return a; });
    t[VOP1 + 10] = retyped(same, Type::F16, Type::F32);
    t[VOP1 + 11] = retyped(same, Type::F32, Type::F16);
    t[VOP1 + 14] = operation([](u32 a) { return sign_extend(a, 4) / 16.0f; });  // v_cvt_off_f32_i4
    t[VOP2 + 47] = operation([](float low, float high) {  // v_cvt_pk_rtz_f16_f32
        return _cvtss_sh(low, _MM_FROUND_TO_ZERO) | u32(_cvtss_sh(high, _MM_FROUND_TO_ZERO)) << 16;
    });
    t[550] = operation([](float a, u32 byte, u32 rest) {  // v_cvt_pk_u8_f32
        return (rest & ~(0xFFu << byte % 4 * 8)) | u32(saturate<u8>(std::nearbyint(a))) << byte % 4 * 8;
    });
}

}  // namespace

void add_float_operations(Operations &t) {
    add_arithmetic(t);
    add_doubles(t);
    add_conversions(t);
}
