/* Bessel functions of order 0 and 1. chipStar's I is wrong everywhere, its Y near zero, and its J
 * and Y in double precision past 2 to the 30. */

namespace __globargs {

constexpr double pi = 3.141592653589793, euler = 0.5772156649015329, far_away = 1 << 29;

/* By the power series, or by the expansion at infinity once that is exact. */
__device__ inline double bessel_i(int order, double x) {
    double size = fabs(x), term = order && size < 20 ? size / 2 : 1, sum = term;
    for (int k = 1; k < 40; k++)
        sum += term *= size < 20 ? size / (2 * k) * size / (2 * (k + order))
                                 : ((2 * k - 1) * (2 * k - 1) - 4 * order) / (8 * k * size);
    if (size >= 20) // The whole exponential would overflow before the result does.
        sum = isinf(x) ? size : exp(size / 2) * (sum / sqrt(size) / sqrt(2 * pi)) * exp(size / 2);
    return order ? copysign(sum, x) : sum;
}

__device__ inline double bessel_y_near_zero(int order, double x) {
    double term = order ? x / 2 : 1, weight = 2 * (log(x) - log(2.0) + euler) - order;
    double sum = term * weight;
    for (int k = 1; k < 12; k++) {
        term *= -x * x / (4 * k * (k + order));
        weight -= 1.0 / k + 1.0 / (k + order);
        sum += term * weight;
    }
    return sum / pi - order * (2 / pi) / x;
}

/* J, or with one more quarter turn Y. Two terms of the expansion at infinity are exact here. */
__device__ inline double bessel_far_away(int order, int quarter_turns, double x) {
    double real = cos(x) + sin(x), imaginary = sin(x) - cos(x);
    for (int turn = 0; turn < order + quarter_turns; turn++) {
        double before = real;
        real = imaginary, imaginary = -before;
    }
    return (real - (4 * order - 1) / 8.0 / x * imaginary) / sqrt(pi) / sqrt(x);
}

__device__ inline double bessel_j(int order, double x) {
    if (fabs(x) > far_away && !isinf(x))
        return bessel_far_away(order, 0, fabs(x)) * (order && x < 0 ? -1 : 1);
    return order ? j1(x) : j0(x);
}

__device__ inline double bessel_y(int order, double x) {
    if (x > far_away && !isinf(x))
        return bessel_far_away(order, 1, x);
    return x > 0 && x < 1 ? bessel_y_near_zero(order, x) : order ? y1(x) : y0(x);
}

/* The recurrence that chipStar and ROCm use too. */
__device__ inline double raise_order(int order, double x, double of_zero, double of_one) {
    for (int k = 1; k < order; k++) {
        double next = 2 * k / x * of_one - of_zero;
        of_zero = of_one, of_one = next;
    }
    return order ? of_one : of_zero;
}

GLOBARGS_SYMBOL(double, __ocml_i0_f64, double x) { return bessel_i(0, x); }
GLOBARGS_SYMBOL(double, __ocml_i1_f64, double x) { return bessel_i(1, x); }
GLOBARGS_SYMBOL(float, __ocml_i0_f32, float x) { return bessel_i(0, x); }
GLOBARGS_SYMBOL(float, __ocml_i1_f32, float x) { return bessel_i(1, x); }
GLOBARGS_SYMBOL(double, __chip_jn_f64, int n, double x) {
    return raise_order(n, x, bessel_j(0, x), bessel_j(1, x));
}
GLOBARGS_SYMBOL(double, __chip_yn_f64, int n, double x) {
    return raise_order(n, x, bessel_y(0, x), bessel_y(1, x));
}
GLOBARGS_SYMBOL(float, __chip_yn_f32, int n, float x) { return __chip_yn_f64(n, x); }

} // namespace __globargs

GLOBARGS_OVERLOAD(double, j0, double x) { return __globargs::bessel_j(0, x); }
GLOBARGS_OVERLOAD(double, j1, double x) { return __globargs::bessel_j(1, x); }
GLOBARGS_OVERLOAD(double, y0, double x) { return __globargs::bessel_y(0, x); }
GLOBARGS_OVERLOAD(double, y1, double x) { return __globargs::bessel_y(1, x); }
GLOBARGS_OVERLOAD(float, y0f, float x) { return y0(double(x)); }
GLOBARGS_OVERLOAD(float, y1f, float x) { return y1(double(x)); }
