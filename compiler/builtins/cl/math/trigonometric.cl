// Sine, cosine and tangent: |x| = quadrant * pi/2 + r, with |r| about pi/4 at most.
// Only the low two bits of a quadrant count.

// The word that starts `shift` bits into `high`.
static WORD word_across(WORD high, WORD low, WORD shift) {
    return (high << shift) | (low >> 1 >> (WORD_WIDTH - 1 - shift));
}

// Multiplies a's significand by the three words of 2/pi that give neither whole turns nor dust.
// Gives the angle that is left, and the bits of the quadrant.
static PAIR reduce_huge_angle(REAL a) {
    WORD significand = (AS_WORD(a) & FRACTION_FIELD) | (FRACTION_FIELD + 1);
    WORD start = (AS_WORD(a) >> FRACTION_WIDTH) - (EXPONENT_BIAS + FRACTION_WIDTH + 2 - WORD_WIDTH);
    constant WORD *words = PER_TYPE(two_over_pi_float + (start >> 5),
                                    two_over_pi_double + (start >> 6));
    WORD shift = start & (WORD_WIDTH - 1);
    WORD first = word_across(words[0], words[1], shift);
    WORD second = word_across(words[1], words[2], shift);
    WORD third = word_across(words[2], words[3], shift);

    // The angle in turns, as a fraction of two words.
    WORD carried = __oxcl_mul_hi(significand, third);
    WORD low = significand * second + carried;
    WORD high = significand * first + __oxcl_mul_hi(significand, second) + (WORD)(low < carried);
    WORD quadrant = (high + (SIGN_FIELD >> 2)) >> (WORD_WIDTH - 2);

    // With both words signed, their sum cancels one bit at most.
    high += (low >> (WORD_WIDTH - 1)) - (quadrant << (WORD_WIDTH - 2));
    REAL head = (REAL)(SIGNED_WORD)high;
    REAL tail = (REAL)((SIGNED_WORD)high - (SIGNED_WORD)head);
    tail = mad((REAL)(SIGNED_WORD)low, PER_TYPE(0x1p-32f, 0x1p-64), tail);
    REAL r = mad(head, HALF_PI_HIGH, mad(head, HALF_PI_MIDDLE, tail * HALF_PI_HIGH));
    // Infinity becomes NaN.
    return (PAIR)(mad(r, PER_TYPE(0x1p-30f, 0x1p-62), a - a), AS_REAL(quadrant));
}

// It writes through no pointer, so that the sine and the cosine of one angle share the call.
static PAIR moderate_angle(REAL a) {
    WORD quadrant = 0;
    if (a > PER_TYPE(0x1p17f, 0x1p40)) {
        __oxcl_rare();
        PAIR reduced = reduce_huge_angle(a);
        a = reduced.x;
        quadrant = AS_WORD(reduced.y);
    }
    return (PAIR)(a, AS_REAL(quadrant));
}

static REAL reduce_angle(REAL x, WORD *quadrant) {
    // The rare case comes first, where few values are live. It leaves a small signed angle.
    PAIR moderate = moderate_angle(fabs(x));
    REAL a = moderate.x;
    *quadrant = AS_WORD(moderate.y);
    REAL zero_ticket = LIT(1.5) * ROUNDER;
    REAL ticket = mad(a, LIT(M_2_PI), zero_ticket), n = ticket - zero_ticket;
    *quadrant += AS_WORD(ticket);
    return mad(n, -HALF_PI_LOW, precise_mad(n, -HALF_PI_MIDDLE, precise_mad(n, -HALF_PI_HIGH, a)));
}

// The same for the angle pi x.
static REAL reduce_half_turns(REAL x, WORD *quadrant) {
    REAL a = mad(floor(LIT(0.5) * fabs(x)), LIT(-2), fabs(x));
    REAL ticket = mad(a, LIT(2), ROUNDER);
    *quadrant = AS_WORD(ticket);
    return mad(ticket - ROUNDER, LIT(-0.5), a) * LIT(M_PI);
}

static REAL sine_in_quadrant(REAL r, WORD quadrant) {
    REAL z = r * r;
    REAL sine = mad(sin_polynomial(z), z * r, r), cosine = mad(cos_polynomial(z), z, LIT(1));
    return flip_sign((quadrant & 1) != 0 ? cosine : sine, quadrant << (WORD_WIDTH - 2));
}

MATH_FUNCTION REAL sincos(REAL x, REAL *cosine) {
    WORD quadrant;
    REAL r = reduce_angle(x, &quadrant);
    *cosine = sine_in_quadrant(r, quadrant + 1);
    return flip_sign(sine_in_quadrant(r, quadrant), AS_WORD(x));
}

MATH_FUNCTION REAL sin(REAL x) {
    REAL cosine;
    return sincos(x, &cosine);
}

MATH_FUNCTION REAL cos(REAL x) {
    REAL cosine;
    sincos(x, &cosine);
    return cosine;
}

MATH_FUNCTION REAL tan(REAL x) {
    REAL cosine;
    REAL sine = sincos(x, &cosine);
    return sine / cosine;
}

static REAL without_negative_zero(REAL x) { return x == LIT(0) ? LIT(0) : x; }

MATH_FUNCTION REAL sinpi(REAL x) {
    WORD quadrant;
    REAL r = reduce_half_turns(x, &quadrant);
    return flip_sign(without_negative_zero(sine_in_quadrant(r, quadrant)), AS_WORD(x));
}

MATH_FUNCTION REAL cospi(REAL x) {
    WORD quadrant;
    REAL r = reduce_half_turns(x, &quadrant);
    return without_negative_zero(sine_in_quadrant(r, quadrant + 1));
}

MATH_FUNCTION REAL tanpi(REAL x) {
    // On a diagonal the sine and the cosine come from different polynomials, and may round apart.
    WORD quadrant;
    bool diagonal = fabs(reduce_half_turns(x, &quadrant)) == LIT(0.25 * M_PI);
    REAL tangent = sinpi(x) / cospi(x);
    return diagonal ? copysign(LIT(1), tangent) : tangent;
}
