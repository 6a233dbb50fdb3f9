// What every part of the card uses: bit fields, junk, settings, and the way it stops.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

using u8 = uint8_t;
using u16 = uint16_t;
using u32 = uint32_t;
using u64 = uint64_t;
using i8 = int8_t;
using i16 = int16_t;
using i32 = int32_t;
using i64 = int64_t;

constexpr u32 bits(u64 word, int high, int low) {
    return word >> low & ((u64{1} << (high - low + 1)) - 1);
}

constexpr bool bit(u64 word, int at) { return word >> at & 1; }

constexpr i64 sign_extend(u64 value, int width) {
    return i64(value << (64 - width)) >> (64 - width);
}

// Thrown by whatever finds it. The layers above add where it happened.
struct Fault {
    std::string message;
};

[[gnu::format(printf, 1, 2)]] std::string text(const char *format, ...);

// Prints the fault, and ends the process with status 99.
[[noreturn]] void stop(const Fault &fault);

// A number from the environment.
u64 setting(const char *name, u64 otherwise);

// Fills whole words with values that are no small number, no zero and no valid address.
void fill_with_junk(void *memory, size_t bytes);

// The card's clock, which ticks at 100 MHz.
u64 clock_ticks();

// LLVM's spelling of the instruction at `code`, of which three words must be readable.
std::string disassemble(const u32 *code, int lanes);
