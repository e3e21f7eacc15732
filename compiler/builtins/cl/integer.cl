// Integer functions. They rely on signed arithmetic wrapping, as it does in this compiler.

#define ANY_INTEGER(T)                                                                                                 \
    ELEMENTWISE_OR_SCALAR(1) T min(T x, T y) { return __oxcl_min(x, y); }                                              \
    ELEMENTWISE_OR_SCALAR(1) T max(T x, T y) { return __oxcl_max(x, y); }                                              \
    ELEMENTWISE_OR_SCALAR(1, 2) T clamp(T x, T low, T high) { return __oxcl_min(__oxcl_max(x, low), high); }           \
    ELEMENTWISE UNSIGNED_OF(T) abs_diff(T x, T y) { return __oxcl_max(x, y) - __oxcl_min(x, y); }                      \
    ELEMENTWISE T hadd(T x, T y) { return (x & y) + ((x ^ y) >> 1); }                                                  \
    ELEMENTWISE T rhadd(T x, T y) { return (x | y) - ((x ^ y) >> 1); }                                                 \
    ELEMENTWISE T clz(T x) { return __oxcl_clz(x); }                                                                   \
    ELEMENTWISE T ctz(T x) { return __oxcl_ctz(x); }                                                                   \
    ELEMENTWISE T popcount(T x) { return __oxcl_popcount(x); }                                                         \
    ELEMENTWISE T rotate(T x, T count) { return __oxcl_rotate(x, count); }                                             \
    ELEMENTWISE T mul_hi(T x, T y) { return __oxcl_mul_hi(x, y); }                                                     \
    ELEMENTWISE T mad_hi(T x, T y, T z) { return __oxcl_mul_hi(x, y) + z; }
EACH_INTEGER(ANY_INTEGER)

#define SIGNED_INTEGER(T)                                                                                              \
    static T limit_with_sign_of(T x) { return (x >> (WIDTH_OF(T) - 1)) ^ GREATEST_OF(T); }                             \
    ELEMENTWISE UNSIGNED_OF(T) abs(T x) { return __oxcl_abs(x); }                                                      \
    ELEMENTWISE T add_sat(T x, T y) {                                                                                  \
        T sum = x + y, limit = limit_with_sign_of(x);                                                                  \
        return ((sum ^ x) & (sum ^ y)) < 0 ? limit : sum;                                                              \
    }                                                                                                                  \
    ELEMENTWISE T sub_sat(T x, T y) {                                                                                  \
        T difference = x - y, limit = limit_with_sign_of(x);                                                           \
        return ((difference ^ x) & (x ^ y)) < 0 ? limit : difference;                                                  \
    }
EACH_SIGNED(SIGNED_INTEGER)

#define UNSIGNED_INTEGER(T)                                                                                            \
    ELEMENTWISE T abs(T x) { return x; }                                                                               \
    ELEMENTWISE T add_sat(T x, T y) { return __oxcl_min(x, (T)~y) + y; }                                               \
    ELEMENTWISE T sub_sat(T x, T y) { return __oxcl_max(x, y) - y; }
EACH_UNSIGNED(UNSIGNED_INTEGER)

#define WITH_WIDER_TYPE(T, WIDE)                                                                                       \
    ELEMENTWISE T mad_sat(T x, T y, T z) { return saturate_##T((WIDE)x * (WIDE)y + (WIDE)z); }                         \
    ELEMENTWISE WIDE upsample(T high, UNSIGNED_OF(T) low) { return (WIDE)high << WIDTH_OF(T) | low; }
WITH_WIDER_TYPE(char, short)
WITH_WIDER_TYPE(uchar, ushort)
WITH_WIDER_TYPE(short, int)
WITH_WIDER_TYPE(ushort, uint)
WITH_WIDER_TYPE(int, long)
WITH_WIDER_TYPE(uint, ulong)

ELEMENTWISE ulong mad_sat(ulong x, ulong y, ulong z) {
    ulong low = add_sat(x * y, z);
    return __oxcl_mul_hi(x, y) ? ULONG_MAX : low;
}

ELEMENTWISE long mad_sat(long x, long y, long z) {
    long low = x * y + z;
    long carry = (ulong)low < (ulong)z;
    long high = __oxcl_mul_hi(x, y) + (z >> 63) + carry;
    long limit = limit_with_sign_of(high);
    return high == low >> 63 ? low : limit;
}

// The result is the implementation's choice when an operand needs more than 24 bits.
#define FAST_INTEGER(T)                                                                                                \
    ELEMENTWISE T mul24(T x, T y) { return x * y; }                                                                    \
    ELEMENTWISE T mad24(T x, T y, T z) { return x * y + z; }
FAST_INTEGER(int)
FAST_INTEGER(uint)
