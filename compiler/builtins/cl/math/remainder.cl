// Exact remainders, by long division with floating-point digits.

// a mod b, for positive numbers whose quotient is small enough to be an exact integer.
static REAL division_step(REAL a, REAL b, REAL *quotient) {
    REAL digit = trunc(a / b);
    REAL rest = fma(-digit, b, a);
    // The division may have rounded up to an integer.
    *quotient = rest < LIT(0) ? digit - LIT(1) : digit;
    return rest < LIT(0) ? rest + b : rest;
}

// |x| mod |y|, and a number below 2^22 that has the quotient's low seven bits.
static REAL long_division(REAL x, REAL y, REAL *quotient) {
    REAL a = fabs(x), b = fabs(y);
    while ((a >= b * LIT(0x1p22)) & (a < REAL_INFINITY) & (b > LIT(0))) {
        // Divide by b times a power of two, at least 2^7.
        int exponent;
        REAL place = AS_REAL(AS_WORD(a) & EXPONENT_FIELD) * (LIT(8) * REAL_EPSILON);
        a = division_step(a, __oxcl_max(frexp(b, &exponent) * place, b * LIT(128)), quotient);
    }
    REAL rest = division_step(a, b, quotient);
    return a < b ? a : rest;
}

MATH_FUNCTION REAL fmod(REAL x, REAL y) {
    REAL quotient;
    return flip_sign(long_division(x, y, &quotient), AS_WORD(x));
}

MATH_FUNCTION REAL remquo(REAL x, REAL y, int *low_bits) {
    REAL quotient;
    REAL rest = long_division(x, y, &quotient);
    int count = (int)(rest == rest ? quotient : LIT(0));
    REAL lack = fabs(y) - rest;
    bool round_up = (rest > lack) | ((rest == lack) & ((count & 1) != 0));
    count = (round_up ? count + 1 : count) & 127;
    *low_bits = (x < LIT(0)) != (y < LIT(0)) ? -count : count;
    return flip_sign(round_up ? -lack : rest, AS_WORD(x));
}

MATH_FUNCTION REAL remainder(REAL x, REAL y) {
    int low_bits;
    return remquo(x, y, &low_bits);
}
