namespace __globargs {

__device__ inline unsigned long joined(unsigned low, unsigned high) {
    return (unsigned long)high << 32 | low;
}

template <class T> __device__ unsigned distance(T x, T y) {
    return x < y ? unsigned(y) - unsigned(x) : unsigned(x) - unsigned(y);
}

template <class T> __device__ T field(T value, unsigned offset, unsigned width) {
    return value >> offset % (8 * sizeof(T)) & ((T(1) << width % (8 * sizeof(T))) - 1);
}

/* Counts set bits from `base`, downwards if `offset` is negative. With 0 it tries only `base`. */
__device__ inline int nth_set_bit(unsigned long mask, unsigned base, int offset) {
    if (offset == 0)
        return mask >> base & 1 ? int(base) : -1;
    int step = offset < 0 ? -1 : 1;
    for (unsigned place = base; place < 64; place += step)
        if (mask >> place & 1 && (offset -= step) == 0)
            return place;
    return -1;
}

GLOBARGS_SYMBOL(unsigned, __chip_sad, int x, int y, unsigned z) { return distance(x, y) + z; }
GLOBARGS_SYMBOL(unsigned, __chip_usad, unsigned x, unsigned y, unsigned z) {
    return distance(x, y) + z;
}

GLOBARGS_SYMBOL(unsigned, __chip_funnelshift_l, unsigned low, unsigned high, unsigned shift) {
    return joined(low, high) << shift % 32 >> 32;
}
GLOBARGS_SYMBOL(unsigned, __chip_funnelshift_lc, unsigned low, unsigned high, unsigned shift) {
    return joined(low, high) << min(shift, 32u) >> 32;
}
GLOBARGS_SYMBOL(unsigned, __chip_funnelshift_rc, unsigned low, unsigned high, unsigned shift) {
    return joined(low, high) >> min(shift, 32u);
}

/* chipStar declares these two and does not define them. */
GLOBARGS_SYMBOL(unsigned, __chip_bitextract_u32, unsigned value, unsigned offset, unsigned width) {
    return field(value, offset, width);
}
GLOBARGS_SYMBOL(unsigned long, __chip_bitextract_u64, unsigned long value, unsigned offset,
                unsigned width) {
    return field(value, offset, width);
}

/* Its own use 128-bit integers, which llvm-spirv refuses. */
GLOBARGS_SYMBOL(int, __chip__fns32, unsigned long mask, unsigned base, int offset) {
    return nth_set_bit(mask, base, offset);
}
GLOBARGS_SYMBOL(int, __chip__fns64, unsigned long mask, unsigned base, int offset) {
    return nth_set_bit(mask, base, offset);
}

} // namespace __globargs

GLOBARGS_OVERLOAD(unsigned, __urhadd, unsigned x, unsigned y) { return (x | y) - ((x ^ y) >> 1); }

/* HIP ignores the top eight bits, and OpenCL's `mul24` need not. */
GLOBARGS_OVERLOAD(unsigned, __umul24, unsigned x, unsigned y) {
    return mul24(x & 0xffffff, y & 0xffffff);
}
GLOBARGS_OVERLOAD(int, __mul24, int x, int y) {
    return mul24(int(unsigned(x) << 8) >> 8, int(unsigned(y) << 8) >> 8);
}

/* As in CUDA and in ROCm, the signed operand is converted to unsigned. */
#define GLOBARGS_MIXED_SIGNS(name, T) \
    __host__ GLOBARGS_OVERLOAD(unsigned T, name, T x, unsigned T y) { \
        return name((unsigned T)x, y); \
    } \
    __host__ GLOBARGS_OVERLOAD(unsigned T, name, unsigned T x, T y) { \
        return name(x, (unsigned T)y); \
    }
GLOBARGS_MIXED_SIGNS(min, int)
GLOBARGS_MIXED_SIGNS(max, int)
GLOBARGS_MIXED_SIGNS(min, long)
GLOBARGS_MIXED_SIGNS(max, long)
