// Small steps that many functions share.

// x, negated if the top bit of `sign` is set.
static REAL flip_sign(REAL x, WORD sign) { return AS_REAL(AS_WORD(x) ^ (sign & SIGN_FIELD)); }

// A NaN stays a NaN.
static REAL limit_to(REAL x, REAL low, REAL high) { return __oxcl_min(high, __oxcl_max(low, x)); }

// The normal power of two whose biased exponent is in the low bits of `biased`.
static REAL power_of_two(WORD biased) { return AS_REAL(biased << FRACTION_WIDTH); }

// a * b + c with the product unrounded, for sums that cancel. Unlike fma it is quick on any CPU,
// and may round twice.
static REAL precise_mad(REAL a, REAL b, REAL c) {
    if (__oxcl_has_fma())
        return __oxcl_fma(a, b, c);
#if REAL_IS_DOUBLE
    // Pieces of 26 and 27 bits, and of 26 and 26, so that each product is exact. Only b is
    // rounded up, so a may be as large as any number.
    double a_high = as_double(as_ulong(a) & ~0x7fffffful);
    double b_high = as_double((as_ulong(b) + 0x4000000ul) & ~0x7fffffful);
    double a_low = a - a_high, b_low = b - b_high;
    return a_high * b_high + c + a_low * b_high + a_high * b_low + a_low * b_low;
#else
    return (float)((double)a * (double)b + (double)c);
#endif
}

// What rounding took from a * b.
static REAL product_error(REAL a, REAL b) { return precise_mad(a, b, -(a * b)); }

// What rounding took from large + small. `large` is zero or the greater in magnitude.
static REAL sum_error(REAL large, REAL small) { return large - (large + small) + small; }
