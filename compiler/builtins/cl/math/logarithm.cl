// Logarithms: x = 2^e (1 + f), with 1 + f between the square roots of 1/2 and 2.

// Returns f. For zero, infinity, NaN and negative numbers, e is the logarithm and f is finite.
static REAL split_for_log(REAL x, REAL *e) {
    REAL zero_exponent = ROUNDER + LIT(EXPONENT_BIAS);
    if (!((x >= SMALLEST_NORMAL) & (x < REAL_INFINITY))) {
        __oxcl_rare();
        // The root keeps infinity and makes NaN of negative numbers.
        REAL special = x == LIT(0) ? REAL_INFINITY : -sqrt(x);
        bool denormal = (x > LIT(0)) & (x < SMALLEST_NORMAL);
        zero_exponent = denormal ? zero_exponent + LIT(FRACTION_WIDTH) : special;
        x *= ROUNDER;
    }
    WORD lowest = AS_WORD(LIT(M_SQRT1_2));
    WORD word = AS_WORD(x) + (WORD_OF_ONE - lowest);
    *e = AS_REAL((word >> FRACTION_WIDTH) | AS_WORD(ROUNDER)) - zero_exponent;
    return AS_REAL((word & FRACTION_FIELD) + lowest) - LIT(1);
}

// log(1 + f) / f - 1
static REAL log_bend(REAL f) {
#if REAL_IS_DOUBLE
    // From log(1 + f) = 2 atanh(s) and 2 s / f = 1 - s. The division saves 13 terms.
    double s = f / (2.0 + f), z = s * s;
    return mad(mad(-s, z, z), atanh_polynomial(z), -s);
#else
    return f * log_polynomial(f);
#endif
}

MATH_FUNCTION REAL log(REAL x) {
    REAL e;
    REAL f = split_for_log(x, &e);
    return mad(e, LIT(M_LN2), mad(f, log_bend(f), f));
}

MATH_FUNCTION REAL log2(REAL x) {
    REAL e;
    REAL f = split_for_log(x, &e);
    return mad(f, mad(log_bend(f), LOG2E_HIGH, LOG2E_HIGH), e);
}

MATH_FUNCTION REAL log10(REAL x) {
    REAL e;
    REAL f = split_for_log(x, &e);
    // 7/16 of f is nearly exact, and the rest is small. So is the error of both beside a result of 1
    // or more, which makes the logarithm of a power of ten exact.
    REAL rest = f * mad(log_bend(f), LIT(M_LOG10E), LIT(-0.00320551809674817235));
    REAL sum = mad(e, LOG10_OF_2_HIGH, mad(f, LIT(0.4375), mad(e, LOG10_OF_2_LOW, rest)));
    return fabs(e) == REAL_INFINITY ? e : sum;
}

// log((1 + x) 2^doublings)
static REAL log1p_doubled(REAL x, REAL doublings) {
    REAL sum = LIT(1) + x, e;
    REAL f = split_for_log(sum, &e);
    e += doublings;
    REAL lost = (x - (sum - LIT(1))) / sum;
    REAL result = mad(e, LN2_HIGH, f + mad(f, log_bend(f), mad(e, LN2_LOW, lost)));
    return fabs(e) == REAL_INFINITY ? e : result;
}

MATH_FUNCTION REAL log1p(REAL x) { return x == LIT(0) ? x : log1p_doubled(x, LIT(0)); }

// log2(x) as the result plus `low`, with enough extra bits to be multiplied by any exponent.
static REAL log2_extended(REAL x, REAL *low) {
    // log2(1 + f) = 2 log2(e) (s + s^3 / 3 + ...), where s = f / (2 + f).
    REAL e;
    REAL f = split_for_log(x, &e);
    REAL inverse = LIT(1) / (LIT(2) + f);
    REAL s = f * inverse, z = s * s;
    REAL s_low = precise_mad(-s, f, mad(s, LIT(-2), f)) * inverse;

    REAL slope = LIT(2) * LOG2E_HIGH;
    REAL head = s * slope;
    REAL tail = mad(s_low, mad(z, slope, slope), product_error(s, slope));
#if REAL_IS_DOUBLE
    // Exponents reach 1024 here, so the cubic term needs extra bits too.
    double cube = z * s;
    double cube_low = mad(product_error(s, s), s, product_error(z, s));
    double term = cube * TWO_THIRDS_LOG2E_HIGH;
    tail += mad(cube_low, TWO_THIRDS_LOG2E_HIGH, product_error(cube, TWO_THIRDS_LOG2E_HIGH));
    tail = mad(s, 2.0 * LOG2E_LOW, tail + sum_error(head, term));
    tail = mad(cube, mad(z, pow_polynomial(z), TWO_THIRDS_LOG2E_LOW), tail);
    head += term;
#else
    tail = mad(s, mad(z, pow_polynomial(z), 2.0f * LOG2E_LOW), tail);
#endif
    // e comes last, so that one that is not finite is the result.
    REAL high = e + (head + tail);
    *low = e - high + head + tail;
    return high;
}
