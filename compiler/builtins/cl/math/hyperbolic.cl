// Hyperbolic functions and their inverses.

// (exp(|x|) + sign exp(-|x|)) / 2, by the addition theorems on |x| = n log(2) + r.
static REAL exponential_pair(REAL x, REAL sign) {
    REAL a = __oxcl_min(PER_TYPE(89.6f, 710.6), fabs(x)), ticket;
    REAL r = reduce_by_ln2(a, ROUNDER + LIT(EXPONENT_BIAS - 2), &ticket);
    REAL z = r * r;
    REAL sinh_r = mad(sinh_polynomial(z), z * r, r);
    REAL cosh_r_less_one = cosh_polynomial(z) * z;
    // 2^n / 4 is always finite; 2^-n / 4 stops shrinking once it no longer counts.
    REAL rising = power_of_two(AS_WORD(ticket));
    REAL falling = AS_REAL(2 * AS_WORD(LIT(0.25)) - AS_WORD(__oxcl_min(rising, LIT(0x1p60))));
    REAL same = mad(falling, sign, rising), other = mad(falling, -sign, rising);
    return LIT(2) * (same + mad(other, sinh_r, same * cosh_r_less_one));
}

MATH_FUNCTION REAL cosh(REAL x) { return exponential_pair(x, LIT(1)); }

MATH_FUNCTION REAL sinh(REAL x) {
    return fabs(x) < LIT(0x1p-60) ? x : flip_sign(exponential_pair(x, LIT(-1)), AS_WORD(x));
}

MATH_FUNCTION REAL tanh(REAL x) {
    REAL a = __oxcl_min(LIT(20), fabs(x)), ticket;
    REAL r = reduce_by_ln2(a + a, ROUNDER + LIT(EXPONENT_BIAS), &ticket);
    REAL scale = power_of_two(AS_WORD(ticket));
    REAL grown = mad(scale, expm1_near_zero(r), scale - LIT(1));
    return flip_sign(grown / (grown + LIT(2)), AS_WORD(x));
}

// Beyond this, asinh(x) and acosh(x) are log(2 x), and x^2 would soon overflow.
#define HYPERBOLIC_FAR LIT(0x1p60)

MATH_FUNCTION REAL asinh(REAL x) {
    REAL a = fabs(x), square = a * a;
    REAL near = a + square / (LIT(1) + sqrt(LIT(1) + square));
    bool far = a > HYPERBOLIC_FAR;
    return flip_sign(log1p_doubled(far ? a : near, far ? LIT(1) : LIT(0)), AS_WORD(x));
}

MATH_FUNCTION REAL acosh(REAL x) {
    REAL t = x - LIT(1);
    REAL near = t + sqrt(mad(t, t, t + t));
    bool far = x > HYPERBOLIC_FAR;
    return x < LIT(1) ? REAL_NAN : log1p_doubled(far ? x : near, far ? LIT(1) : LIT(0));
}

MATH_FUNCTION REAL atanh(REAL x) {
    REAL a = fabs(x);
    return flip_sign(LIT(0.5) * log1p_doubled((a + a) / (LIT(1) - a), LIT(0)), AS_WORD(x));
}
