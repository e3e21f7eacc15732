// convert_TYPE[_sat][_ROUNDING], from type S to type D.

#define CONVERSION(D, suffix, S, result) ELEMENTWISE_NAMED D convert_##D##suffix(S x) { return result; }

// For pairs of types between which nothing is rounded.
#define IN_EVERY_ROUNDING(D, sat, S, result)                                                                           \
    CONVERSION(D, sat, S, result)                                                                                      \
    CONVERSION(D, sat##_rte, S, result)                                                                                \
    CONVERSION(D, sat##_rtz, S, result)                                                                                \
    CONVERSION(D, sat##_rtp, S, result)                                                                                \
    CONVERSION(D, sat##_rtn, S, result)

// The power of two just above an integer type's range, which a float holds exactly.
#define BEYOND_RANGE(F, T) ((F)(GREATEST_OF(T) / 2 + 1) * 2)

#define INTEGER_FROM_INTEGER(D, S)                                                                                     \
    static D saturate_##D(S x) {                                                                                       \
        if ((long)LEAST_OF(S) < (long)LEAST_OF(D)) x = __oxcl_max(x, (S)LEAST_OF(D));                                  \
        if ((ulong)GREATEST_OF(S) > (ulong)GREATEST_OF(D)) x = __oxcl_min(x, (S)GREATEST_OF(D));                       \
        return (D)x;                                                                                                   \
    }                                                                                                                  \
    IN_EVERY_ROUNDING(D, , S, (D)x)                                                                                    \
    IN_EVERY_ROUNDING(D, _sat, S, saturate_##D(x))

// A NaN becomes 0, which for an unsigned type the lower bound already sees to.
#define SATURATE_FLOAT(D, F)                                                                                           \
    static D saturate_##D(F x) {                                                                                       \
        if (LEAST_OF(D) < 0) x = x == x ? x : 0;                                                                       \
        x = __oxcl_max(x, (F)LEAST_OF(D));                                                                             \
        if (sizeof(D) < sizeof(F)) return (D)__oxcl_min(x, (F)GREATEST_OF(D));                                         \
        return x >= BEYOND_RANGE(F, D) ? GREATEST_OF(D) : (D)x;                                                        \
    }

// F is the type in which to round: float for a half.
#define ROUND_TO_INTEGER(D, sat, S, F, narrow)                                                                         \
    CONVERSION(D, sat, S, narrow((F)x))                                                                                \
    CONVERSION(D, sat##_rte, S, narrow(__oxcl_rint((F)x)))                                                             \
    CONVERSION(D, sat##_rtz, S, narrow((F)x))                                                                          \
    CONVERSION(D, sat##_rtp, S, narrow(__oxcl_ceil((F)x)))                                                             \
    CONVERSION(D, sat##_rtn, S, narrow(__oxcl_floor((F)x)))
#define INTEGER_FROM_FLOAT(D, S, F) ROUND_TO_INTEGER(D, , S, F, (D)) ROUND_TO_INTEGER(D, _sat, S, F, saturate_##D)

#define TO_INTEGER(D)                                                                                                  \
    INTEGER_FROM_INTEGER(D, char) INTEGER_FROM_INTEGER(D, uchar)                                                       \
    INTEGER_FROM_INTEGER(D, short) INTEGER_FROM_INTEGER(D, ushort)                                                     \
    INTEGER_FROM_INTEGER(D, int) INTEGER_FROM_INTEGER(D, uint)                                                         \
    INTEGER_FROM_INTEGER(D, long) INTEGER_FROM_INTEGER(D, ulong)                                                       \
    SATURATE_FLOAT(D, float) SATURATE_FLOAT(D, double)                                                                 \
    INTEGER_FROM_FLOAT(D, half, float) INTEGER_FROM_FLOAT(D, float, float) INTEGER_FROM_FLOAT(D, double, double)
EACH_INTEGER(TO_INTEGER)

// Directed rounding takes the nearest float, and moves to its neighbour if that lies on the wrong side of the input.
#define NEIGHBOUR(F)                                                                                                   \
    static F step_if(bool wrong, F nearest, int direction) {                                                           \
        SIGNED_OF(F) bits = AS_SIGNED(F, nearest);                                                                     \
        int step = bits < 0 ? -direction : direction;                                                                  \
        return as_##F((SIGNED_OF(F))(bits + (wrong ? step : 0)));                                                      \
    }                                                                                                                  \
    static F step_towards_zero(F nearest, bool is_above, bool is_below) {                                              \
        SIGNED_OF(F) bits = AS_SIGNED(F, nearest);                                                                     \
        return as_##F((SIGNED_OF(F))(bits - (bits < 0 ? is_below : is_above)));                                        \
    }
EACH_FLOAT(NEIGHBOUR)

#define ROUND_TO_FLOAT(D, S, is_above, is_below)                                                                       \
    CONVERSION(D, , S, (D)x)                                                                                           \
    CONVERSION(D, _rte, S, (D)x)                                                                                       \
    CONVERSION(D, _rtz, S, step_towards_zero((D)x, is_above, is_below))                                                \
    CONVERSION(D, _rtp, S, step_if(is_below, (D)x, 1))                                                                 \
    CONVERSION(D, _rtn, S, step_if(is_above, (D)x, -1))

#define EXACT(D, S) IN_EVERY_ROUNDING(D, , S, (D)x)
#define FLOAT_FROM_WIDER_FLOAT(D, S) ROUND_TO_FLOAT(D, S, (S)(D)x > x, (S)(D)x < x)

// The nearest float may lie just past the integer's range, and then cannot be converted back.
#define FLOAT_FROM_WIDE_INTEGER(D, S)                                                                                  \
    ROUND_TO_FLOAT(D, S, ((D)x >= BEYOND_RANGE(D, S)) | ((S)(D)x > x), ((D)x < BEYOND_RANGE(D, S)) & ((S)(D)x < x))

EXACT(half, half) EXACT(float, half) EXACT(float, float) EXACT(double, half) EXACT(double, float) EXACT(double, double)
FLOAT_FROM_WIDER_FLOAT(half, float) FLOAT_FROM_WIDER_FLOAT(half, double) FLOAT_FROM_WIDER_FLOAT(float, double)

EXACT(float, char) EXACT(float, uchar) EXACT(float, short) EXACT(float, ushort)
FLOAT_FROM_WIDE_INTEGER(float, int) FLOAT_FROM_WIDE_INTEGER(float, uint)
FLOAT_FROM_WIDE_INTEGER(float, long) FLOAT_FROM_WIDE_INTEGER(float, ulong)

EXACT(double, char) EXACT(double, uchar) EXACT(double, short) EXACT(double, ushort)
EXACT(double, int) EXACT(double, uint)
FLOAT_FROM_WIDE_INTEGER(double, long) FLOAT_FROM_WIDE_INTEGER(double, ulong)

// An integer that a float cannot hold is far past the greatest half, so going through float rounds only once.
#define HALF_THROUGH_FLOAT(rounding, S) CONVERSION(half, rounding, S, convert_half##rounding((float)x))
#define HALF_FROM_INTEGER(S)                                                                                           \
    HALF_THROUGH_FLOAT(, S) HALF_THROUGH_FLOAT(_rte, S) HALF_THROUGH_FLOAT(_rtz, S)                                    \
    HALF_THROUGH_FLOAT(_rtp, S) HALF_THROUGH_FLOAT(_rtn, S)
EACH_INTEGER(HALF_FROM_INTEGER)
