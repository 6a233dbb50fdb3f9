// The table of what the vector unit computes. A row is a function of one lane's values, whose
// signature gives the operands' types.
#pragma once

#include <algorithm>
#include <array>
#include <limits>
#include <unordered_map>

#include "wave.h"

// A value for each lane. One of 32 bits or fewer is a word, and a half is widened to a float.
union alignas(32) Values {
    u32 narrow[MOST_LANES];
    u64 wide[MOST_LANES];
};

using Kernel = void(const void *const operands[3], Values &results, int lanes);

struct Operation {
    Kernel *kernel;
    Type result;
    std::array<Type, 3> operands;
    Kernel *saturating = nullptr;  // for integers under the clamp bit
    bool has_carry = false;
};

// A half that is moved or examined, and so is neither widened nor flushed.
enum HalfBits : u16 {};
// A sum whose bit 32 is the carry.
enum Carrying : u64 {};

template <class T> constexpr Type type_of() {
    if (std::is_same_v<T, bool>) return Type::MASK;
    if (std::is_same_v<T, HalfBits>) return Type::F16_BITS;
    if (std::is_same_v<T, Carrying>) return Type::B32;
    if (std::is_floating_point_v<T>) return sizeof(T) == 4 ? Type::F32 : Type::F64;
    if (sizeof(T) == 8) return std::is_signed_v<T> ? Type::I64 : Type::B64;
    return sizeof(T) == 2 ? Type::B16 : Type::B32;
}

template <class T> using Stored = std::conditional_t<(sizeof(T) < 4), u32, T>;

template <class F, class = decltype(&F::operator())> struct Lanewise;
template <class F, class Natural, class... A> struct Lanewise<F, Natural (F::*)(A...) const> {
    using Result = Natural;
    static constexpr std::array<Type, 3> OPERANDS = {type_of<A>()...};

    template <class R, bool SATURATES> static void run(const void *const operands[3], Values &results, int lanes) {
        [&]<size_t... I>(std::index_sequence<I...>) {
            Stored<R> *__restrict out = reinterpret_cast<Stored<R> *>(&results);
            const void *in[] = {operands[I]...};
            for (int lane = 0; lane < lanes; lane++) {
                Natural value = F()(A(static_cast<const Stored<A> *>(in[I])[lane])...);
                if constexpr (SATURATES) value = std::clamp<i64>(value, std::numeric_limits<R>::min(), std::numeric_limits<R>::max());
                out[lane] = R(value);
            }
        }(std::index_sequence_for<A...>());
    }
};

template <class F> Operation operation(F) {
    using L = Lanewise<F>;
    using R = L::Result;
    return {L::template run<R, false>, type_of<R>(), L::OPERANDS, nullptr, std::is_same_v<R, Carrying>};
}

// F gives the exact result, which wraps to R or saturates.
template <class R, class F> Operation exact(F) {
    using L = Lanewise<F>;
    return {L::template run<R, false>, type_of<R>(), L::OPERANDS, L::template run<R, true>};
}

// F gives a sum or a difference, which saturates to BOUND if it carries.
template <u32 BOUND, class F> Operation carrying(F) {
    Operation result = operation(F());
    result.saturating = [](const void *const operands[3], Values &results, int lanes) {
        Lanewise<F>::template run<Carrying, false>(operands, results, lanes);
        for (u64 &each : std::span(results.wide, lanes)) each = bit(each, 32) ? u64{1} << 32 | BOUND : each;
    };
    return result;
}

// The same operation on halves in place of floats.
inline Operation on_halves(Operation operation) {
    std::ranges::replace(operation.operands, Type::F32, Type::F16);
    if (operation.result == Type::F32) operation.result = Type::F16;
    return operation;
}

// By the opcode's number in VOP3, which has every instruction of the shorter encodings too.
using Operations = std::unordered_map<u32, Operation>;
constexpr u32 VOP2 = 256, VOP1 = 384;
// Numbers of our own, for what only VOP3P has. DOT4's low bits say which operands are signed.
constexpr u32 DOT4 = 1024, DOT4_UNSIGNED = DOT4 + 4;

void add_integer_operations(Operations &table);
void add_float_operations(Operations &table);
void add_comparisons(Operations &table);
