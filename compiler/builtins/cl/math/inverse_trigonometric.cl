// Inverse trigonometric functions. The helpers give angles in a unit of which `radian` make one
// radian and `straight` half a turn, so that the right angles of the *pi forms are exact.

// asin(|x|) if |x| <= 1/2, or else half of acos(|x|).
static REAL small_arcsine(REAL x) {
    REAL a = fabs(x);
    REAL z = a > LIT(0.5) ? mad(a, LIT(-0.5), LIT(0.5)) : a * a;
    REAL s = a > LIT(0.5) ? sqrt(z) : a;
    return mad(asin_polynomial(z), z * s, s);
}

static REAL arcsine(REAL x, REAL radian, REAL straight) {
    REAL angle = small_arcsine(x);
    REAL steep = mad(angle, LIT(-2) * radian, LIT(0.5) * straight);
    return flip_sign(fabs(x) > LIT(0.5) ? steep : angle * radian, AS_WORD(x));
}

static REAL arccosine(REAL x, REAL radian, REAL straight) {
    REAL angle = flip_sign(small_arcsine(x), AS_WORD(x));
    REAL steep = mad(angle, LIT(2) * radian, x < LIT(0) ? straight : LIT(0));
    return fabs(x) > LIT(0.5) ? steep : mad(angle, -radian, LIT(0.5) * straight);
}

// The angle of the point (x, y), neither negative. A NaN in either gives NaN.
static REAL first_quadrant_angle(REAL y, REAL x, REAL radian, REAL straight) {
    REAL t = __oxcl_min(x, y) / __oxcl_max(y, x), z = t * t;
    REAL angle = mad(atan_polynomial(z), z * t, t) * radian;
    // In radians the right angle is rounded, which alone would cost a third of the last place.
    if (radian == LIT(1)) return y > x ? HALF_PI_HIGH - (angle - HALF_PI_MIDDLE) : angle;
    return y > x ? LIT(0.5) * straight - angle : angle;
}

static REAL arctangent(REAL x, REAL radian, REAL straight) {
    return flip_sign(first_quadrant_angle(fabs(x), LIT(1), radian, straight), AS_WORD(x));
}

static REAL point_angle(REAL y, REAL x, REAL radian, REAL straight) {
    // Two zeros and two infinities have no quotient.
    REAL diagonal = y == LIT(0) ? LIT(0) : LIT(0.25) * straight;
    REAL angle = first_quadrant_angle(fabs(y), fabs(x), radian, straight);
    angle = fabs(y) == fabs(x) ? diagonal : angle;
    return flip_sign((SIGNED_WORD)AS_WORD(x) < 0 ? straight - angle : angle, AS_WORD(y));
}

MATH_FUNCTION REAL asin(REAL x) { return arcsine(x, LIT(1), LIT(M_PI)); }
MATH_FUNCTION REAL acos(REAL x) { return arccosine(x, LIT(1), LIT(M_PI)); }
MATH_FUNCTION REAL atan(REAL x) { return arctangent(x, LIT(1), LIT(M_PI)); }
MATH_FUNCTION REAL atan2(REAL y, REAL x) { return point_angle(y, x, LIT(1), LIT(M_PI)); }

MATH_FUNCTION REAL asinpi(REAL x) { return arcsine(x, LIT(M_1_PI), LIT(1)); }
MATH_FUNCTION REAL acospi(REAL x) { return arccosine(x, LIT(M_1_PI), LIT(1)); }
MATH_FUNCTION REAL atanpi(REAL x) { return arctangent(x, LIT(M_1_PI), LIT(1)); }
MATH_FUNCTION REAL atan2pi(REAL y, REAL x) { return point_angle(y, x, LIT(M_1_PI), LIT(1)); }
