// The gamma function and its logarithm, in double; the float forms round those.
// With a = |x|: a rational function serves below 3, Stirling's formula above, and
// gamma(-a) = -pi / (sinpi(a) a gamma(a)) for negative x.

#define STIRLING_START 3.0
#define FACTORIAL_OF_17 355687428096000.0

// lgamma(1 + a) below 1, lgamma(a) below STIRLING_START, and then what Stirling's formula lacks.
static double lgamma_fitted_part(double a) {
    if (a < STIRLING_START) {
        double t = a < 1.0 ? a : a - 1.0;
        return without_negative_zero(t * (t - 1.0)) * (lgamma_numerator(t) / lgamma_denominator(t));
    }
    double z = 1.0 / (a * a);
    return stirling_numerator(z) / (stirling_denominator(z) * a);
}

// log2(a^(a - 1/2) exp(-a)) as the result plus `low`.
static double stirling_exponent(double a, double *low) {
    double log_low;
    double log_high = log2_extended(a, &log_low);
    double gain = (a - 0.5) * log_high, loss = a * -LOG2E_HIGH;
    double gain_low = mad(a - 0.5, log_low, product_error(a - 0.5, log_high));
    double loss_low = mad(a, -LOG2E_LOW, product_error(a, -LOG2E_HIGH));
    *low = sum_error(gain, loss) + gain_low + loss_low;
    return gain + loss;
}

MATH_FUNCTION double tgamma(double x) {
    // gamma(a) = factor 2^(high + low), or that over a if a < 1.
    double a = __oxcl_min(200.0, fabs(x)), high = 0.0, low = 0.0;
    double factor = exp(lgamma_fitted_part(a));
    if (a >= STIRLING_START) {
        high = stirling_exponent(a, &low);
        factor *= 2.50662827463100050242; // sqrt(2 pi)
    }
    if (x < 0.0) {
        double sine = sinpi(x);
        factor = sine == 0.0 ? REAL_NAN : M_PI / (sine * __oxcl_max(a, 1.0) * factor);
        high = -high;
        low = -low;
    } else if (a < 1.0) {
        factor /= x;
    }
    double result = a < STIRLING_START ? factor : exp2_extended(high, low, factor);
    // A double holds the factorials up to 22!. Each is a whole number of units, 1 or 17!, and few
    // enough of them for the error to stay under half a unit.
    double unit = x < 18.0 ? 1.0 : FACTORIAL_OF_17, share = x < 18.0 ? 1.0 : 1.0 / FACTORIAL_OF_17;
    return (x == rint(x)) & (x < 24.0) ? rint(result * share) * unit : result;
}

MATH_FUNCTION double lgamma_r(double x, int *sign) {
    double a = fabs(x), log_a = log(a);
    double result = lgamma_fitted_part(a);
    if (a >= STIRLING_START)
        result = mad(a - 0.5, log_a - 1.0, result + 0.41893853320467274178); // (log(2 pi) - 1) / 2
    double side = x;
    if (x < 0.0) {
        side = sinpi(x);
        result = -(log(fabs(side) * M_1_PI * __oxcl_max(a, 1.0)) + result);
    } else if (a < 1.0) {
        result -= log_a;
    }
    *sign = side > 0.0 ? 1 : side < 0.0 ? -1 : 0;
    return (side == 0.0) | (a == REAL_INFINITY) ? REAL_INFINITY : result;
}

MATH_FUNCTION double lgamma(double x) {
    int sign;
    return lgamma_r(x, &sign);
}

MATH_FUNCTION float tgamma(float x) { return (float)tgamma((double)x); }
MATH_FUNCTION float lgamma(float x) { return (float)lgamma((double)x); }
MATH_FUNCTION float lgamma_r(float x, int *sign) { return (float)lgamma_r((double)x, sign); }
