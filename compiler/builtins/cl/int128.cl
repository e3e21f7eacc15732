// What is too long for the compiler to write out for 128-bit integers, and the built-ins of Clang that take them.

typedef unsigned long long uint128;
typedef long long int128;

static uint128 from_halves(ulong low, ulong high) { return (uint128)high << 64 | low; }
static uint128 negated_if(bool negate, uint128 x) { return negate ? -x : x; }

// One step of long division in digits of 32 bits. The divisor's top bit is set, so dividing by its first digit alone
// overestimates by 2 at most.
static ulong quotient_digit(ulong *remainder, uint next, ulong divisor) {
    ulong digit = __oxcl_min(*remainder / (divisor >> 32), 0xffffffff);
    int128 rest = ((int128)*remainder << 32 | next) - (int128)digit * divisor;
    ulong excess = (rest < 0) + (rest + divisor < 0);
    *remainder = rest + excess * divisor;
    return digit - excess;
}

// The quotient must fit in 64 bits.
static ulong word_quotient(uint128 dividend, ulong divisor) {
    int shift = __oxcl_clz(divisor) & 63;
    dividend <<= shift;
    divisor <<= shift;
    ulong remainder = dividend >> 64;
    ulong first = quotient_digit(&remainder, dividend >> 32, divisor);
    return first << 32 | quotient_digit(&remainder, dividend, divisor);
}

// A divisor of zero counts as one, as in 64 bits.
static uint128 quotient128(uint128 a, uint128 b) {
    ulong a_high = a >> 64, b_high = b >> 64, b_low = b;
    if (!(a_high | b_high)) return (ulong)a / b_low;
    if (!b_high) {
        b_low |= !b_low;
        return from_halves(word_quotient(from_halves(a, a_high % b_low), b_low), a_high / b_low);
    }
    // The divisor's first 64 bits give the quotient, or one more.
    int shift = __oxcl_clz(b_high) & 63;
    ulong estimate = word_quotient(a >> 1, b << shift >> 64) >> (63 - shift);
    estimate -= estimate != 0;
    return estimate + (a - estimate * b >= b);
}

static uint128 remainder128(uint128 a, uint128 b) { return a - quotient128(a, b) * (b | !b); }

#define DIVISION(name, is_signed, operation, is_negative)                                                              \
    ulong2 __oxcl_int128_##name(ulong a_low, ulong a_high, ulong b_low, ulong b_high) {                                \
        bool minus_a = is_signed && (long)a_high < 0, minus_b = is_signed && (long)b_high < 0;                         \
        uint128 a = negated_if(minus_a, from_halves(a_low, a_high));                                                   \
        uint128 b = negated_if(minus_b, from_halves(b_low, b_high));                                                   \
        uint128 result = negated_if(is_negative, operation(a, b));                                                     \
        return (ulong2)(result, result >> 64);                                                                         \
    }
DIVISION(udiv, false, quotient128, false)
DIVISION(urem, false, remainder128, false)
DIVISION(sdiv, true, quotient128, minus_a != minus_b)
DIVISION(srem, true, remainder128, minus_a)

ulong2 __oxcl_int128_from_double(double x) {
    double magnitude = __oxcl_fabs(x), high = __oxcl_trunc(magnitude * 0x1p-64);
    uint128 result = negated_if(x < 0, from_halves(magnitude - high * 0x1p64, high));
    return (ulong2)(result, result >> 64);
}

// The bits below the first 64 only break ties, so one bit stands for them all.
#define INT128_TO(T)                                                                                                   \
    T __oxcl_int128_to_##T(ulong low, ulong high, ulong is_signed) {                                                   \
        bool is_negative = is_signed && (long)high < 0;                                                                \
        uint128 magnitude = negated_if(is_negative, from_halves(low, high));                                           \
        int shift = 64 - __oxcl_clz((ulong)(magnitude >> 64));                                                         \
        ulong first = magnitude >> shift;                                                                              \
        T result = (T)(first | ((uint128)first << shift != magnitude)) * (T)as_double((1023L + shift) << 52);          \
        return is_negative ? -result : result;                                                                         \
    }
INT128_TO(float)
INT128_TO(double)

int128 __builtin_llabs(int128 x) { return negated_if(x < 0, x); }
int __builtin_ffsll(int128 x) { return x ? __builtin_ctzll(x) + 1 : 0; }
int __builtin_clrsbll(int128 x) { return __builtin_clzll(x ^ x >> 127) - 1; }
int __builtin_parityll(uint128 x) { return __builtin_popcountll(x) & 1; }

// Each stores the low 128 bits of the exact result, and gives the word above: 0 or -1, unless the result is longer.
static long exact_add(uint128 a, bool minus_a, uint128 b, bool minus_b, uint128 *low) {
    *low = a + b;
    return (*low < a) - minus_a - minus_b;
}

static long exact_sub(uint128 a, bool minus_a, uint128 b, bool minus_b, uint128 *low) {
    *low = a - b;
    return minus_b - minus_a - (a < b);
}

static long exact_mul(uint128 a, bool minus_a, uint128 b, bool minus_b, uint128 *low) {
    *low = a * b;
    a = negated_if(minus_a, a);
    b = negated_if(minus_b, b);
    uint128 middle = (a >> 64) * (ulong)b + (b >> 64) * (ulong)a + __oxcl_mul_hi((ulong)a, (ulong)b);
    bool is_too_long = (a >> 64 != 0) & (b >> 64 != 0) | (middle >> 64 != 0);
    return is_too_long ? 1 : -((*low != 0) & (minus_a != minus_b));
}

#define OVERFLOW128_FROM(operation, A, B, T)                                                                           \
    bool __builtin_##operation##_overflow(A a, B b, T *result) {                                                       \
        uint128 low;                                                                                                   \
        long high = exact_##operation(a, a < 0, b, b < 0, &low);                                                       \
        *result = low;                                                                                                 \
        return ((T)low != low) | (HIGH_WORD((T)low) != high);                                                          \
    }
#define OVERFLOW128_OF(operation, T)                                                                                   \
    OVERFLOW128_FROM(operation, int128, int128, T) OVERFLOW128_FROM(operation, int128, uint128, T)                     \
    OVERFLOW128_FROM(operation, uint128, int128, T) OVERFLOW128_FROM(operation, uint128, uint128, T)
#define OVERFLOW128(T) OVERFLOW128_OF(add, T) OVERFLOW128_OF(sub, T) OVERFLOW128_OF(mul, T)
EACH_INTEGER(OVERFLOW128)
OVERFLOW128(int128)
OVERFLOW128(uint128)

#define TYPED_OVERFLOWS128(operation)                                                                                  \
    TYPED_OVERFLOW(s##operation##ll, operation, int128, int128)                                                        \
    TYPED_OVERFLOW(u##operation##ll, operation, uint128, uint128)
TYPED_OVERFLOWS128(add)
TYPED_OVERFLOWS128(sub)
TYPED_OVERFLOWS128(mul)
CARRYING(add, ll, uint128)
CARRYING(sub, ll, uint128)
