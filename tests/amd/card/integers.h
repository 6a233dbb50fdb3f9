// Bit operations that the scalar and the vector unit share.
#pragma once

#include <bit>
#include <type_traits>

#include "base.h"

template <class T> constexpr int WIDTH = sizeof(T) * 8;

template <class T> T reverse_bits(T value) {
    T result = 0;
    for (int i = 0; i < WIDTH<T>; i++) result |= (value >> i & 1) << (WIDTH<T> - 1 - i);
    return result;
}

// All three give -1 where there is no bit to find.
template <class T> u32 lowest_one(T value) { return value ? std::countr_zero(value) : -1; }
template <class T> u32 leading_zeros(T value) { return value ? std::countl_zero(value) : -1; }
template <class T> u32 leading_sign_bits(T value) {
    return leading_zeros(std::make_unsigned_t<T>(value < 0 ? ~value : value));
}

// The field keeps its sign if T has one.
template <class T> T bit_field(T value, u32 offset, u32 width) {
    value >>= offset % WIDTH<T>;
    if (width == 0) return 0;
    if (width >= WIDTH<T>) return value;
    return T(value << (WIDTH<T> - width)) >> (WIDTH<T> - width);
}

template <class T> T bit_mask(u32 width, u32 offset) {
    return ((T{1} << width % WIDTH<T>) - 1) << offset % WIDTH<T>;
}
