// Functions that take numbers apart, choose between them or round once.

MATH_FUNCTION REAL fabs(REAL x) { return __oxcl_fabs(x); }
MATH_FUNCTION REAL floor(REAL x) { return __oxcl_floor(x); }
MATH_FUNCTION REAL ceil(REAL x) { return __oxcl_ceil(x); }
MATH_FUNCTION REAL trunc(REAL x) { return __oxcl_trunc(x); }
MATH_FUNCTION REAL rint(REAL x) { return __oxcl_rint(x); }
MATH_FUNCTION REAL sqrt(REAL x) { return __oxcl_sqrt(x); }
MATH_FUNCTION REAL fma(REAL a, REAL b, REAL c) { return __oxcl_fma(a, b, c); }
MATH_FUNCTION REAL mad(REAL a, REAL b, REAL c) { return __oxcl_mad(a, b, c); }

MATH_FUNCTION REAL copysign(REAL x, REAL y) { return flip_sign(fabs(x), AS_WORD(y)); }

MATH_FUNCTION REAL round(REAL x) {
    // A full half would carry the number just below 0.5 up to 1.
    return trunc(x + copysign(LIT(0.5) - LIT(0.25) * REAL_EPSILON, x));
}

__attribute__((elementwise(1))) REAL fmax(REAL x, REAL y) { return y != y ? x : __oxcl_max(x, y); }
__attribute__((elementwise(1))) REAL fmin(REAL x, REAL y) { return y != y ? x : __oxcl_min(x, y); }

// With -cl-finite-math-only, these stand in for those.
__attribute__((elementwise(1))) REAL __finite_fmax(REAL x, REAL y) { return __oxcl_max(x, y); }
__attribute__((elementwise(1))) REAL __finite_fmin(REAL x, REAL y) { return __oxcl_min(x, y); }

MATH_FUNCTION REAL maxmag(REAL x, REAL y) {
    return fabs(x) > fabs(y) ? x : fabs(y) > fabs(x) ? y : fmax(x, y);
}

MATH_FUNCTION REAL minmag(REAL x, REAL y) {
    return fabs(x) < fabs(y) ? x : fabs(y) < fabs(x) ? y : fmin(x, y);
}

MATH_FUNCTION REAL fdim(REAL x, REAL y) { return x <= y ? LIT(0) : x - y; }

MATH_FUNCTION REAL nan(WORD code) { return AS_REAL(AS_WORD(REAL_NAN) | (code & FRACTION_FIELD)); }

MATH_FUNCTION REAL modf(REAL x, REAL *whole) {
    *whole = trunc(x);
    return copysign(fabs(x) == REAL_INFINITY ? LIT(0) : x - trunc(x), x);
}

MATH_FUNCTION REAL fract(REAL x, REAL *whole) {
    *whole = floor(x);
    REAL fraction = __oxcl_min(LIT(1) - LIT(0.5) * REAL_EPSILON, x - floor(x));
    return (x == LIT(0)) | (fabs(x) == REAL_INFINITY) ? copysign(LIT(0), x) : fraction;
}

MATH_FUNCTION REAL nextafter(REAL x, REAL y) {
    WORD step = (x < y) == (x > LIT(0)) ? (WORD)1 : ~(WORD)0;
    REAL next = x == LIT(0) ? copysign(AS_REAL((WORD)1), y) : AS_REAL(AS_WORD(x) + step);
    return (x < y) | (x > y) ? next : x == y ? y : x + y;
}

static bool is_finite_nonzero(REAL x) { return (x != LIT(0)) & (fabs(x) < REAL_INFINITY); }

MATH_FUNCTION REAL frexp(REAL x, int *exponent) {
    bool denormal = fabs(x) < SMALLEST_NORMAL;
    WORD word = AS_WORD(denormal ? x * ROUNDER : x);
    int biased = (int)((word & EXPONENT_FIELD) >> FRACTION_WIDTH);
    int bias = denormal ? EXPONENT_BIAS - 1 + FRACTION_WIDTH : EXPONENT_BIAS - 1;
    *exponent = is_finite_nonzero(x) ? biased - bias : 0;
    return is_finite_nonzero(x) ? AS_REAL((word & ~EXPONENT_FIELD) | AS_WORD(LIT(0.5))) : x;
}

MATH_FUNCTION int ilogb(REAL x) {
    int exponent;
    frexp(x, &exponent);
    int special = x == LIT(0) ? FP_ILOGB0 : x != x ? FP_ILOGBNAN : INT_MAX;
    return is_finite_nonzero(x) ? exponent - 1 : special;
}

MATH_FUNCTION REAL logb(REAL x) {
    return is_finite_nonzero(x) ? (REAL)ilogb(x) : x == LIT(0) ? -REAL_INFINITY : x * x;
}

__attribute__((elementwise(1))) REAL ldexp(REAL x, int n) {
    // Three normal factors span every useful n. The one farthest from 1 comes last, so an earlier
    // product rounds only if the result is zero or infinite anyway.
    int last = __oxcl_min(__oxcl_max(n, 1 - EXPONENT_BIAS), EXPONENT_BIAS);
    int middle = __oxcl_min(__oxcl_max(n - last, 1 - EXPONENT_BIAS), EXPONENT_BIAS);
    int first = __oxcl_min(__oxcl_max(n - last - middle, 1 - EXPONENT_BIAS), EXPONENT_BIAS);
    return x * power_of_two((WORD)(first + EXPONENT_BIAS))
             * power_of_two((WORD)(middle + EXPONENT_BIAS))
             * power_of_two((WORD)(last + EXPONENT_BIAS));
}
