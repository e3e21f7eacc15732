// Exponentials: the result is 2^n times a polynomial in what n leaves of the argument.
// A "ticket" is n + ROUNDER + a bias: a real number whose low bits are ready to be an exponent.

#define WIDE_TICKET (ROUNDER + LIT(2 * EXPONENT_BIAS))

// 2^n, for the ticket n + WIDE_TICKET, as the result times `second`. Two factors of half the exponent
// each let a product overflow, or round once to a denormal.
static REAL split_power(REAL ticket, REAL *second) {
    WORD first = (AS_WORD(ticket) << (FRACTION_WIDTH - 1)) & EXPONENT_FIELD;
    *second = AS_REAL((AS_WORD(ticket) << FRACTION_WIDTH) - first);
    return AS_REAL(first);
}

// x * 2^n, for the same ticket.
static REAL scale_widely(REAL x, REAL ticket) {
    REAL second;
    REAL first = split_power(ticket, &second);
    return x * first * second;
}

// x - n log(2), for the n that makes it least. `ticket` gets n + `zero_ticket`.
static REAL reduce_by_ln2(REAL x, REAL zero_ticket, REAL *ticket) {
    *ticket = mad(x, LOG2E_HIGH, zero_ticket);
    REAL n = *ticket - zero_ticket;
    return mad(n, -LN2_LOW, mad(n, -LN2_HIGH, x));
}

static REAL exp_near_zero(REAL r) { return mad(exp_polynomial(r), r, LIT(1)); }
static REAL exp2_near_zero(REAL r) { return mad(exp2_polynomial(r), r, LIT(1)); }
static REAL expm1_near_zero(REAL r) { return mad(expm1_polynomial(r), r * r, r); }

MATH_FUNCTION REAL exp(REAL x) {
    x = limit_to(x, PER_TYPE(-120.0f, -760.0), PER_TYPE(90.0f, 711.0));
    REAL ticket;
    REAL r = reduce_by_ln2(x, WIDE_TICKET, &ticket);
    return scale_widely(exp_near_zero(r), ticket);
}

// Far enough for 2^x to be zero or infinite, even times a moderate factor.
static REAL limit_for_exp2(REAL x) {
    return limit_to(x, PER_TYPE(-200.0f, -1200.0), PER_TYPE(200.0f, 1200.0));
}

MATH_FUNCTION REAL exp2(REAL x) {
    x = limit_for_exp2(x);
    REAL ticket = x + WIDE_TICKET;
    return scale_widely(exp2_near_zero(x - (ticket - WIDE_TICKET)), ticket);
}

// 2^(r + low) - 1, for |r| up to 1/2 and a tiny `low`. Beside an ulp of the power, the terms after
// the first are off by under a quarter in all, and rounding the sum adds a quarter at most. So if
// the type holds the power, adding 1 finds no nearer number to round to.
static REAL exp2_less_one(REAL r, REAL low) {
    REAL whole = r + low, bend = exp2_tail_polynomial(whole);
    REAL small = mad(whole, LN2_LOW, low * LN2_HIGH);
    if (__oxcl_has_fma())
        return fma(r, LN2_HIGH, fma(bend, whole * whole, small));
    return r * LN2_HIGH + mad(bend, whole * whole, small + product_error(r, LN2_HIGH));
}

// factor * 2^(high + low). `low` is tiny, or anything at all if `high` is out of range.
static REAL exp2_extended(REAL high, REAL low, REAL factor) {
    REAL x = limit_for_exp2(high);
    REAL ticket = x + WIDE_TICKET, second;
    REAL first = split_power(ticket, &second) * factor;
    REAL growth = exp2_less_one(x - (ticket - WIDE_TICKET), x == high ? low : LIT(0));
    return mad(growth, first, first) * second;
}

// The type holds only 10^0 to 10^10, or to 10^22. The error is about an ulp, so it takes the tests,
// which try them all, to show that each comes out exact.
MATH_FUNCTION REAL exp10(REAL x) {
    x = limit_to(x, PER_TYPE(-50.0f, -330.0), PER_TYPE(40.0f, 310.0));
    REAL ticket = mad(x, LIT(M_LN10 / M_LN2), WIDE_TICKET);
    REAL n = ticket - WIDE_TICKET;
    REAL r = mad(n, -LOG10_OF_2_LOW, mad(n, -LOG10_OF_2_HIGH, x));
    return scale_widely(mad(exp10_polynomial(r), r, LIT(1)), ticket);
}

MATH_FUNCTION REAL expm1(REAL x) {
    // Work on half the result, since 2^n may overflow where the result does not.
    REAL limited = limit_to(x, LIT(-40), PER_TYPE(89.0f, 710.0));
    REAL ticket;
    REAL r = reduce_by_ln2(limited, ROUNDER + LIT(EXPONENT_BIAS - 1), &ticket);
    REAL scale = power_of_two(AS_WORD(ticket));
    REAL halved = mad(scale, expm1_near_zero(r), scale - LIT(0.5));
    return fabs(x) < LIT(0x1p-60) ? x : halved + halved;
}
