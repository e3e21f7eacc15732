// The math functions of type half. Float has over twice the bits, so rounding its results a second
// time keeps even the exact functions right.

#define HALF_OF_ONE(name) MATH_FUNCTION half name(half x) { return (half)name((float)x); }
#define HALF_OF_TWO(name) \
    MATH_FUNCTION half name(half x, half y) { return (half)name((float)x, (float)y); }

HALF_OF_ONE(acos) HALF_OF_ONE(acosh) HALF_OF_ONE(acospi) HALF_OF_ONE(asin)
HALF_OF_ONE(asinh) HALF_OF_ONE(asinpi) HALF_OF_ONE(atan) HALF_OF_ONE(atanh)
HALF_OF_ONE(atanpi) HALF_OF_ONE(cbrt) HALF_OF_ONE(ceil) HALF_OF_ONE(cos)
HALF_OF_ONE(cosh) HALF_OF_ONE(cospi) HALF_OF_ONE(erf) HALF_OF_ONE(erfc)
HALF_OF_ONE(exp) HALF_OF_ONE(exp2) HALF_OF_ONE(exp10) HALF_OF_ONE(expm1)
HALF_OF_ONE(fabs) HALF_OF_ONE(floor) HALF_OF_ONE(lgamma) HALF_OF_ONE(log)
HALF_OF_ONE(log2) HALF_OF_ONE(log10) HALF_OF_ONE(log1p) HALF_OF_ONE(logb)
HALF_OF_ONE(rint) HALF_OF_ONE(round) HALF_OF_ONE(rsqrt) HALF_OF_ONE(sin)
HALF_OF_ONE(sinh) HALF_OF_ONE(sinpi) HALF_OF_ONE(sqrt) HALF_OF_ONE(tan)
HALF_OF_ONE(tanh) HALF_OF_ONE(tanpi) HALF_OF_ONE(tgamma) HALF_OF_ONE(trunc)

HALF_OF_TWO(atan2) HALF_OF_TWO(atan2pi) HALF_OF_TWO(copysign) HALF_OF_TWO(fdim)
HALF_OF_TWO(fmod) HALF_OF_TWO(hypot) HALF_OF_TWO(maxmag) HALF_OF_TWO(minmag)
HALF_OF_TWO(pow) HALF_OF_TWO(powr) HALF_OF_TWO(remainder)

__attribute__((elementwise(1))) half fmax(half x, half y) { return (half)fmax((float)x, (float)y); }
__attribute__((elementwise(1))) half fmin(half x, half y) { return (half)fmin((float)x, (float)y); }
__attribute__((elementwise(1))) half ldexp(half x, int n) { return (half)ldexp((float)x, n); }

MATH_FUNCTION half pown(half x, int n) { return (half)pown((float)x, n); }
MATH_FUNCTION half rootn(half x, int n) { return (half)rootn((float)x, n); }
MATH_FUNCTION int ilogb(half x) { return ilogb((float)x); }
MATH_FUNCTION half frexp(half x, int *exponent) { return (half)frexp((float)x, exponent); }
MATH_FUNCTION half lgamma_r(half x, int *sign) { return (half)lgamma_r((float)x, sign); }
MATH_FUNCTION half nan(ushort code) { return as_half((ushort)(0x7e00 | (code & 0x3ff))); }

MATH_FUNCTION half remquo(half x, half y, int *low_bits) {
    return (half)remquo((float)x, (float)y, low_bits);
}

MATH_FUNCTION half mad(half a, half b, half c) { return (half)mad((float)a, (float)b, (float)c); }

// A float could round the sum to a tie between two halves; a double cannot.
MATH_FUNCTION half fma(half a, half b, half c) {
    return (half)mad((double)a, (double)b, (double)c);
}

MATH_FUNCTION half sincos(half x, half *cosine) {
    float wide;
    float sine = sincos((float)x, &wide);
    *cosine = (half)wide;
    return (half)sine;
}

MATH_FUNCTION half modf(half x, half *whole) {
    float wide;
    float fraction = modf((float)x, &wide);
    *whole = (half)wide;
    return (half)fraction;
}

MATH_FUNCTION half fract(half x, half *whole) {
    float wide;
    float fraction = fract((float)x, &wide);
    *whole = (half)wide;
    return (half)__oxcl_min(0x1.ffcp-1f, fraction);
}

MATH_FUNCTION half nextafter(half x, half y) {
    float from = (float)x, to = (float)y;
    int step = (from < to) == (from > 0.0f) ? 1 : -1;
    ushort next = (ushort)(from == 0.0f ? (as_ushort(y) & 0x8000) | 1 : as_ushort(x) + step);
    return (from < to) | (from > to) ? as_half(next) : (half)nextafter(from, to);
}
