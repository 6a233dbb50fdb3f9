// v_cmp. The low bits of its opcode say which of less, equal, greater and unordered count.
#include "operations.h"

namespace {

template <class T, int WANTED> Operation comparison() {
    return operation([](T a, T b) -> bool {
        return (bit(WANTED, 0) & (a < b)) | (bit(WANTED, 1) & (a == b)) | (bit(WANTED, 2) & (a > b)) |
               (bit(WANTED, 3) & ((a != a) | (b != b)));
    });
}

template <class T> void add_type(Operations &t, u32 first) {
    [&]<int... WANTED>(std::integer_sequence<int, WANTED...>) {
        ((t[first + WANTED] = comparison<T, WANTED>()), ...);
    }(std::make_integer_sequence<int, std::is_floating_point_v<T> ? 16 : 8>());
}

// Its bit in the mask of v_cmp_class.
template <int WIDTH, int FRACTION> int class_of(u64 value) {
    u64 fraction = value & ((u64{1} << FRACTION) - 1);
    u32 exponent = bits(value, WIDTH - 2, FRACTION);
    bool is_special = exponent == bits(~u64{0}, WIDTH - 2, FRACTION);
    if (is_special && fraction) return bit(fraction, FRACTION - 1);  // a signalling or quiet NaN
    int size = is_special ? 3 : exponent ? 2 : fraction != 0;
    return bit(value, WIDTH - 1) ? 5 - size : 6 + size;
}

}  // namespace

void add_comparisons(Operations &t) {
    add_type<float>(t, 16);
    for (u32 wanted = 0; wanted < 16; wanted++) t[wanted] = on_halves(t[16 + wanted]);
    add_type<double>(t, 32);
    add_type<i16>(t, 48);
    add_type<u16>(t, 56);
    add_type<i32>(t, 64);
    add_type<u32>(t, 72);
    add_type<i64>(t, 80);
    add_type<u64>(t, 88);
    t[125] = operation([](HalfBits a, u16 classes) { return bit(classes, class_of<16, 10>(a)); });
    t[126] = operation([](u32 a, u32 classes) { return bit(classes, class_of<32, 23>(a)); });
    t[127] = operation([](u64 a, u32 classes) { return bit(classes, class_of<64, 52>(a)); });
}
