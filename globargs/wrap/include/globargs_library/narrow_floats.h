struct __hip_bfloat16;
GLOBARGS_OVERLOAD(__hip_bfloat16, __short_as_bfloat16, short);
GLOBARGS_OVERLOAD(__hip_bfloat16, __ushort_as_bfloat16, unsigned short);

/* A program may include the header of bfloat16 later, or never. The body of a template's friend
 * is compiled only where it is called, and by then the type is complete. */
template <class Bfloat> struct __globargs_bfloat16 {
    friend GLOBARGS_OVERLOAD(Bfloat, __short_as_bfloat16, short bits) {
        return __builtin_bit_cast(Bfloat, bits);
    }
    friend GLOBARGS_OVERLOAD(Bfloat, __ushort_as_bfloat16, unsigned short bits) {
        return __builtin_bit_cast(Bfloat, bits);
    }
};
static_assert(sizeof(__globargs_bfloat16<__hip_bfloat16>), "defines the friends");

/* A tie goes to the even number. */
#define GLOBARGS_NEAREST(T, name) \
    GLOBARGS_OVERLOAD(T, name, const __hip_bfloat16 &x) { \
        unsigned short bits; \
        __builtin_memcpy(&bits, __builtin_addressof(x), sizeof bits); \
        return rintf(__uint_as_float(unsigned(bits) << 16)); \
    }
GLOBARGS_NEAREST(int, __bfloat162int_rn)
GLOBARGS_NEAREST(unsigned, __bfloat162uint_rn)
GLOBARGS_NEAREST(long long, __bfloat162ll_rn)
GLOBARGS_NEAREST(unsigned long long, __bfloat162ull_rn)

namespace __globargs {

typedef _Float16 Halves __attribute__((ext_vector_type(2)));

extern "C" __device__ _Float16 rounded_up(float) __asm__("__ocml_cvtrtp_f16_f32");
GLOBARGS_SYMBOL(_Float16, __ocml_cvtrtn_f16_f32, float x) { return -rounded_up(-x); }

/* `__hisnan2` converts these to halves, and chipStar's own are -1. */
typedef short Shorts __attribute__((ext_vector_type(2)));
GLOBARGS_SYMBOL(Shorts, __ocml_isnan_2f16, Halves both) { return -(both != both); }

/* chipStar's own give NaN for angles of some thousands. */
GLOBARGS_SYMBOL(_Float16, __ocml_sin_f16, _Float16 x) { return sinf(x); }
GLOBARGS_SYMBOL(_Float16, __ocml_cos_f16, _Float16 x) { return cosf(x); }
GLOBARGS_SYMBOL(Halves, __ocml_sin_2f16, Halves both) {
    return Halves{__ocml_sin_f16(both[0]), __ocml_sin_f16(both[1])};
}
GLOBARGS_SYMBOL(Halves, __ocml_cos_2f16, Halves both) {
    return Halves{__ocml_cos_f16(both[0]), __ocml_cos_f16(both[1])};
}

} // namespace __globargs
