#include "vector.h"

#include <immintrin.h>

namespace {

// The wave's mode has two bits each for rounding and for denormals: floats first, then the rest.
u32 rounding(const Wave &wave, Type type) { return wave.float_mode >> (type == Type::F32 ? 0 : 2) & 3; }
bool keeps_denormals(const Wave &wave, Type type, bool in_result) {
    return bit(wave.float_mode, (type == Type::F32 ? 4 : 6) + in_result);
}

template <class T> void flush(const T *from, T *to, int lanes, T exponent, T sign) {
    for (int lane = 0; lane < lanes; lane++) to[lane] = from[lane] & exponent ? from[lane] : from[lane] & sign;
}

void flush(Type type, const void *from, Values &to, int lanes) {
    if (type == Type::F64) flush(static_cast<const u64 *>(from), to.wide, lanes, u64{0x7FF} << 52, u64{1} << 63);
    else if (type == Type::F32) flush(static_cast<const u32 *>(from), to.narrow, lanes, 0xFFu << 23, 1u << 31);
    else flush(static_cast<const u32 *>(from), to.narrow, lanes, 0x7C00u, 0x8000u);
}

bool is_float(Type type) { return type == Type::F16 || type == Type::F32 || type == Type::F64; }

// Eight lanes at a time: all ones where the mask has the lane's bit.
__m256i spread(u64 mask, int first) {
    __m256i each = _mm256_setr_epi32(1, 2, 4, 8, 16, 32, 64, 128);
    return _mm256_cmpeq_epi32(_mm256_and_si256(_mm256_set1_epi32(mask >> first), each), each);
}

__m256i &eight(const u32 *words, int first) { return *reinterpret_cast<__m256i *>(const_cast<u32 *>(words + first)); }

u64 collect_low_bits(const u32 *words, int lanes) {
    u64 mask = 0;
    for (int first = 0; first < lanes; first += 8)
        mask |= u64(_mm256_movemask_ps(_mm256_castsi256_ps(_mm256_slli_epi32(eight(words, first), 31)))) << first;
    return mask;
}

void write_lanes(u32 *target, const u32 *values, u64 mask, int lanes) {
    for (int first = 0; first < lanes; first += 8)
        eight(target, first) = _mm256_blendv_epi8(eight(target, first), eight(values, first), spread(mask, first));
}

const void *read_wide(Wave &wave, const Source &source, Values &buffer) {
    int lanes = wave.lanes;
    u64 keep = ~(u64(source.absolute) << 63), flip = u64(source.negated) << 63;
    if (source.operand < FIRST_VECTOR) {
        std::fill_n(buffer.wide, lanes, (source.scalar.read(wave) & keep) ^ flip);
    } else {
        const u32 *low = wave.vector(source.operand - FIRST_VECTOR), *high = wave.vector(source.operand - FIRST_VECTOR + 1);
        for (int lane = 0; lane < lanes; lane++) buffer.wide[lane] = ((low[lane] | u64(high[lane]) << 32) & keep) ^ flip;
    }
    return &buffer;
}

const u32 *read_words(Wave &wave, const Source &source, Type type, Values &buffer) {
    int lanes = wave.lanes;
    if (type == Type::MASK) {
        u64 mask = wave.mask(source.operand);
        for (int first = 0; first < lanes; first += 8) eight(buffer.narrow, first) = spread(mask, first);
    } else if (source.operand == LANE_NUMBER) {
        for (int lane = 0; lane < lanes; lane++) buffer.narrow[lane] = lane;
    } else if (source.operand < FIRST_VECTOR) {
        std::fill_n(buffer.narrow, lanes, source.scalar.read(wave));
    } else {
        return wave.vector(source.operand - FIRST_VECTOR);
    }
    return buffer.narrow;
}

const u32 *modify(const u32 *words, const Source &source, Type type, Values &buffer, int lanes) {
    if (!source.high && !source.absolute && !source.negated) return words;
    u32 sign = is_narrow(type) ? 0x8000 : 0x80000000, shift = source.high ? 16 : 0;
    u32 keep = source.absolute ? ~sign : ~0u, flip = source.negated ? sign : 0;
    for (int lane = 0; lane < lanes; lane++) buffer.narrow[lane] = (words[lane] >> shift & keep) ^ flip;
    return buffer.narrow;
}

template <class T> void scale_and_clamp(Values &results, int lanes, float scale, bool clamps) {
    T *values = reinterpret_cast<T *>(&results);
    for (int lane = 0; lane < lanes; lane++) {
        T value = scale == 1 ? values[lane] : values[lane] * scale + 0;
        values[lane] = !clamps ? value : value > 0 ? std::min<T>(value, 1) : 0;
    }
}

// The host rounds as the wave does, for as long as this lives.
class Rounding {
public:
    explicit Rounding(u32 mode) : mode(mode) {
        constexpr u32 MODES[] = {_MM_ROUND_NEAREST, _MM_ROUND_UP, _MM_ROUND_DOWN, _MM_ROUND_TOWARD_ZERO};
        if (mode) _MM_SET_ROUNDING_MODE(MODES[mode]);
    }
    ~Rounding() {
        if (mode) _MM_SET_ROUNDING_MODE(_MM_ROUND_NEAREST);
    }

private:
    u32 mode;
};

}  // namespace

u64 VectorStep::compute(Wave &wave, Values &results) const {
    Values buffers[3];
    const void *operands[3];
    int lanes = wave.lanes;
    u64 taking_part = wave.active();
    for (int i = 0; i < 3 && operation.operands[i] != Type::NONE; i++) {
        Type type = operation.operands[i];
        Values &buffer = buffers[i];
        if (is_wide(type)) {
            operands[i] = read_wide(wave, sources[i], buffer);
        } else {
            const u32 *words = read_words(wave, sources[i], type, buffer);
            if (i == 0 && neighbours) {
                taking_part = neighbours->move(wave, words, buffer.narrow);
                words = buffer.narrow;
            }
            operands[i] = modify(words, sources[i], type, buffer, lanes);
        }
        if (is_float(type) && !keeps_denormals(wave, type, false)) {
            flush(type, operands[i], buffer, lanes);
            operands[i] = &buffer;
        }
        if (type == Type::F16) {
            const u32 *halves = static_cast<const u32 *>(operands[i]);
            for (int lane = 0; lane < lanes; lane++) buffer.narrow[lane] = std::bit_cast<u32>(_cvtsh_ss(halves[lane]));
            operands[i] = &buffer;
        }
    }

    Type type = operation.result;
    if (!is_float(type)) {
        // v_cvt_pk_u8_f32 rounds too.
        Rounding mode(rounding(wave, Type::F32));
        (clamps && operation.saturating ? operation.saturating : operation.kernel)(operands, results, lanes);
        return taking_part;
    }
    Rounding mode(rounding(wave, type));
    operation.kernel(operands, results, lanes);
    if (clamps || scale != 1) (type == Type::F64 ? scale_and_clamp<double> : scale_and_clamp<float>)(results, lanes, scale, clamps);
    if (type == Type::F16)
        for (int lane = 0; lane < lanes; lane++)
            results.narrow[lane] = _cvtss_sh(std::bit_cast<float>(results.narrow[lane]), _MM_FROUND_CUR_DIRECTION);
    if (!keeps_denormals(wave, type, true)) flush(type, &results, results, lanes);
    return taking_part;
}

void VectorStep::write(Wave &wave, const Values &results, u64 mask) const {
    int lanes = wave.lanes;
    Type type = operation.result;
    if (type == Type::MASK) return wave.set_mask(target, collect_low_bits(results.narrow, lanes) & mask);
    u32 *registers = wave.vector(target);
    VectorRegister low, upper;
    if (is_wide(type) || operation.has_carry) {
        for (int lane = 0; lane < lanes; lane++) {
            low.lane[lane] = results.wide[lane];
            upper.lane[lane] = results.wide[lane] >> 32;
        }
        write_lanes(registers, low.lane, mask, lanes);
        if (operation.has_carry) wave.set_mask(carry_target, collect_low_bits(upper.lane, lanes) & mask);
        else write_lanes(wave.vector(target + 1), upper.lane, mask, lanes);
    } else if (is_narrow(type)) {
        u32 shift = high ? 16 : 0, other_half = 0xFFFF0000 >> shift;
        for (int lane = 0; lane < lanes; lane++) low.lane[lane] = (registers[lane] & other_half) | (results.narrow[lane] & 0xFFFF) << shift;
        write_lanes(registers, low.lane, mask, lanes);
    } else {
        write_lanes(registers, results.narrow, mask, lanes);
    }
}
