// The error function and its complement, each one rational function over its whole range.

MATH_FUNCTION REAL erf(REAL x) {
    REAL a = fabs(x), z = a * a;
    REAL result = __oxcl_min(LIT(1), a * (erf_numerator(z) / erf_denominator(z)));
    return flip_sign(z > PER_TYPE(15.0f, 35.0) ? LIT(1) : result, AS_WORD(x));
}

MATH_FUNCTION REAL erfc(REAL x) {
    // The Gaussian exp(-a^2) = 2^n exp(r), from the unrounded square. It is kept 2^64 times too
    // large until the end, so that one factor reaches the denormals.
    REAL a = __oxcl_min(PER_TYPE(10.3f, 27.3), fabs(x));
    REAL zero_ticket = ROUNDER + LIT(EXPONENT_BIAS + 64);
    REAL ticket = mad(a * a, -LOG2E_HIGH, zero_ticket), n = ticket - zero_ticket;
    REAL r = mad(n, -LN2_LOW, precise_mad(-a, a, n * -LN2_HIGH));
    REAL gaussian = exp_near_zero(r) * power_of_two(AS_WORD(ticket));

    REAL denominator = erfc_denominator(a);
    REAL result = gaussian * (denominator / mad(erfc_numerator(a), a, denominator)) * LIT(0x1p-64);
    return x < LIT(0) ? LIT(2) - result : result;
}
