// Powers and roots. Each is exact whenever the type holds the true result, since its error before
// the last rounding is less than half the distance to that number's neighbours.

MATH_FUNCTION REAL rsqrt(REAL x) { return LIT(1) / sqrt(x); }

MATH_FUNCTION REAL hypot(REAL x, REAL y) {
    // The order of the operands leaves a NaN in one of the two.
    REAL a = __oxcl_max(fabs(x), fabs(y)), b = __oxcl_min(fabs(y), fabs(x)), scale = LIT(1);
    bool tiny = (a < PER_TYPE(0x1p-45f, 0x1p-450)) & (a > LIT(0));
    if (tiny | !(a < PER_TYPE(0x1p63f, 0x1p511))) {
        __oxcl_rare();
        // A power of two near the larger number keeps the squares in range.
        scale = AS_REAL(AS_WORD(a) & EXPONENT_FIELD);
        scale = limit_to(scale, SMALLEST_NORMAL, LIT(1) / SMALLEST_NORMAL);
        REAL inverse = AS_REAL(2 * WORD_OF_ONE - AS_WORD(scale));
        // Infinity wins even over a NaN.
        bool infinite = (a == REAL_INFINITY) | (b == REAL_INFINITY);
        a = infinite ? LIT(1) : a * inverse;
        b = infinite ? LIT(0) : b * inverse;
        scale = infinite ? REAL_INFINITY : scale;
    }
    // Where b is over a / 2, a^2 + b^2 is taken as 2 a b + (a - b)^2. The square that is rounded
    // on its own is then a fifth of the sum at most, which keeps the root within half an ulp.
    REAL gap = __oxcl_min(b, a - b), other = __oxcl_max(a, b + b);
    if (__oxcl_has_fma())
        return sqrt(fma(a, other, gap * gap)) * scale;
    return sqrt(a * other + mad(gap, gap, product_error(a, other))) * scale;
}

// One step of Newton's method towards the cube root of x. The excess is exact but for its own last
// bits, so the step doubles the good bits, even past those of the type.
static REAL refine_cube_root(REAL root, REAL x) {
    REAL square = root * root;
    REAL excess = mad(product_error(root, root), root, precise_mad(square, root, -x));
    return root - excess / (LIT(3) * square);
}

MATH_FUNCTION REAL cbrt(REAL x) {
    // |x| = 2^(3 n + odd) (1 + f), where odd is -1, 0 or 1.
    REAL e;
    REAL f = split_for_log(fabs(x), &e);
    REAL zero_ticket = ROUNDER + LIT(EXPONENT_BIAS);
    REAL ticket = mad(e, LIT(1.0 / 3), zero_ticket);
    REAL odd = mad(ticket - zero_ticket, LIT(-3), e);
    REAL reduced = (LIT(1) + f) * power_of_two(AS_WORD(odd + zero_ticket));
    REAL root_of_odd = odd > LIT(0) ? LIT(1.259921) : odd < LIT(0) ? LIT(0.7937005) : LIT(1);
    REAL root = refine_cube_root(cbrt_polynomial(f) * root_of_odd, reduced);
#if REAL_IS_DOUBLE
    root = refine_cube_root(root, reduced);
#endif
    root *= power_of_two(AS_WORD(ticket));
    return is_finite_nonzero(x) ? flip_sign(root, AS_WORD(x)) : x + x;
}

// Its special values are just those of exp2(y log2(x)). The error of the logarithm grows with y, but
// an exact result needs either a power of two for x, whose logarithm has no error, or a small y:
// 3^16 is too long for a float, and 3^34 for a double.
MATH_FUNCTION REAL powr(REAL x, REAL y) {
    REAL low;
    REAL high = log2_extended(x, &low);
    return exp2_extended(y * high, mad(y, low, product_error(y, high)), LIT(1));
}

MATH_FUNCTION REAL pow(REAL x, REAL y) {
    REAL result = powr(fabs(x), y);
    if (!((x > LIT(0)) & (result == result))) {
        __oxcl_rare();
        bool whole = trunc(y) == y;
        bool odd = whole & (trunc(LIT(0.5) * y) != LIT(0.5) * y);
        bool one = (y == LIT(0)) | (x == LIT(1)) | ((x == LIT(-1)) & whole);
        result = one ? LIT(1) : result;
        result = odd ? copysign(result, x) : result;
        result = (x < LIT(0)) & (x > -REAL_INFINITY) & !whole ? REAL_NAN : result;
    }
    // Programs often square this way, and with a constant y nothing else is compiled.
    return y == LIT(2) ? x * x : result;
}

// `magnitude` with the sign that x has when raised to the power n or 1 / n.
static REAL sign_if_odd(REAL magnitude, REAL x, int n) {
    return flip_sign(magnitude, AS_WORD(x) & ((WORD)n << (WORD_WIDTH - 1)));
}

MATH_FUNCTION REAL pown(REAL x, int n) {
    if (n == 2)
        return x * x;
    REAL low, y = (REAL)n;
    REAL high = log2_extended(fabs(x), &low);
    low = mad(y, low, product_error(y, high));
#if !REAL_IS_DOUBLE
    // A float holds only 24 bits of n.
    low = mad((float)(n & ~255) - y + (float)(n & 255), high, low);
#endif
    return n == 0 ? LIT(1) : sign_if_odd(exp2_extended(y * high, low, LIT(1)), x, n);
}

MATH_FUNCTION REAL rootn(REAL x, int n) {
    REAL low, y = (REAL)n;
    REAL high = log2_extended(fabs(x), &low);
    REAL share = high / y;
    REAL root = exp2_extended(share, (precise_mad(-share, y, high) + low) / y, LIT(1));
    return (n == 0) | ((x < LIT(0)) & ((n & 1) == 0)) ? REAL_NAN : sign_if_odd(root, x, n);
}
