namespace __globargs {

/* The length of a vector, or its reciprocal. Scaling keeps the squares in range. */
template <class T> __device__ double length(int size, const T *parts, bool is_reciprocal) {
    double largest = 0, sum = 0;
    for (int i = 0; i < size; i++)
        largest = fmax(largest, fabs(double(parts[i])));
    if (isinf(largest))
        return is_reciprocal ? 0 : largest;
    double scale = largest > 1e100 ? ldexp(1.0, -600) : largest < 1e-100 ? ldexp(1.0, 600) : 1;
    for (int i = 0; i < size; i++)
        sum = fma(parts[i] * scale, parts[i] * scale, sum);
    return is_reciprocal ? scale / sqrt(sum) : sqrt(sum) / scale;
}

template <class... T> __device__ double length_of(bool is_reciprocal, T... each) {
    const double parts[] = {each...};
    return length(sizeof...(each), parts, is_reciprocal);
}

GLOBARGS_SYMBOL(double, __chip_norm_f64, int n, const double *x) { return length(n, x, false); }
GLOBARGS_SYMBOL(double, __chip_rnorm_f64, int n, const double *x) { return length(n, x, true); }
GLOBARGS_SYMBOL(float, __chip_rnorm_f32, int n, const float *x) { return length(n, x, true); }
GLOBARGS_SYMBOL(double, __ocml_rhypot_f64, double x, double y) { return length_of(true, x, y); }
GLOBARGS_SYMBOL(double, __ocml_len3_f64, double x, double y, double z) {
    return length_of(false, x, y, z);
}
GLOBARGS_SYMBOL(double, __ocml_rlen3_f64, double x, double y, double z) {
    return length_of(true, x, y, z);
}
GLOBARGS_SYMBOL(double, __ocml_len4_f64, double x, double y, double z, double w) {
    return length_of(false, x, y, z, w);
}
GLOBARGS_SYMBOL(double, __ocml_rlen4_f64, double x, double y, double z, double w) {
    return length_of(true, x, y, z, w);
}

GLOBARGS_SYMBOL(double, __ocml_rcbrt_f64, double x) {
    double guess = 1 / cbrt(x);
    return x == 0 || isinf(x) ? guess : guess + guess * fma(-x * guess * guess, guess, 1.0) / 3;
}

GLOBARGS_SYMBOL(int, __ocml_isfinite_f32, float x) { return __float_as_uint(x) << 1 < 0xff000000; }

} // namespace __globargs

GLOBARGS_OVERLOAD(float, scalblnf, float x, long n) { return scalbnf(x, max(min(n, 999l), -999l)); }

/* chipStar's own takes the root in half precision. */
GLOBARGS_OVERLOAD(double, __dsqrt_rn, double x) { return sqrt(x); }

/* The driver has one rounding mode, and ROCm does not offer these by default either. */
#define GLOBARGS_IGNORED(T, name, mode, parameters, arguments) \
    __device__ inline T name##mode parameters GLOBARGS_PREFERRED __attribute__((diagnose_if( \
        true, "globargs: " #name #mode " rounds to nearest on chipStar", "warning"))) { \
        return name##_rn arguments; \
    }
#define GLOBARGS_DIRECTED(T, name, ...) \
    GLOBARGS_IGNORED(T, name, _rd, __VA_ARGS__) \
    GLOBARGS_IGNORED(T, name, _ru, __VA_ARGS__) \
    GLOBARGS_IGNORED(T, name, _rz, __VA_ARGS__)
#define GLOBARGS_ARITHMETIC(T, prefix) \
    GLOBARGS_DIRECTED(T, prefix##add, (T x, T y), (x, y)) \
    GLOBARGS_DIRECTED(T, prefix##sub, (T x, T y), (x, y)) \
    GLOBARGS_DIRECTED(T, prefix##mul, (T x, T y), (x, y)) \
    GLOBARGS_DIRECTED(T, prefix##div, (T x, T y), (x, y)) \
    GLOBARGS_DIRECTED(T, prefix##rcp, (T x), (x)) \
    GLOBARGS_DIRECTED(T, prefix##sqrt, (T x), (x))
GLOBARGS_ARITHMETIC(float, __f)
GLOBARGS_ARITHMETIC(double, __d)
GLOBARGS_DIRECTED(float, __fmaf, (float x, float y, float z), (x, y, z))
GLOBARGS_DIRECTED(float, __fmaf_ieee, (float x, float y, float z), (x, y, z))
GLOBARGS_DIRECTED(double, __fma, (double x, double y, double z), (x, y, z))
