// The native_ and half_ functions. The full functions are short enough to serve for nearly all.

#define RELAXED_FORMS(name, value) \
    MATH_FUNCTION float native_##name(float x) { return value; } \
    MATH_FUNCTION float half_##name(float x) { return value; }

RELAXED_FORMS(cos, cos(x))
RELAXED_FORMS(exp, exp(x))
RELAXED_FORMS(exp2, exp2(x))
RELAXED_FORMS(exp10, exp10(x))
RELAXED_FORMS(log, log(x))
RELAXED_FORMS(log2, log2(x))
RELAXED_FORMS(log10, log10(x))
RELAXED_FORMS(recip, 1.0f / x)
RELAXED_FORMS(rsqrt, rsqrt(x))
RELAXED_FORMS(sin, sin(x))
RELAXED_FORMS(sqrt, sqrt(x))
RELAXED_FORMS(tan, tan(x))

MATH_FUNCTION float native_divide(float x, float y) { return x / y; }
MATH_FUNCTION float half_divide(float x, float y) { return x / y; }

MATH_FUNCTION float native_powr(float x, float y) { return exp2(y * log2(x)); }
MATH_FUNCTION float half_powr(float x, float y) { return native_powr(x, y); }

// With -cl-fast-relaxed-math, these stand in for the functions without the prefix. They round the logarithm,
// whose error then grows with the result's exponent.
MATH_FUNCTION float __relaxed_powr(float x, float y) { return native_powr(x, y); }

MATH_FUNCTION float __relaxed_pow(float x, float y) {
    float power = sign_if_odd(native_powr(fabs(x), y), x, (int)y);
    return y == 2 ? x * x : y == 0 ? 1 : power;
}
