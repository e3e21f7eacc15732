// The floating-point type being compiled, and the layout of its bits.

#define MATH_FUNCTION __attribute__((elementwise))

#define REAL PER_TYPE(float, double)
#define PAIR PER_TYPE(float2, double2)
#define REAL_IS_DOUBLE PER_TYPE(0, 1)
#define WORD PER_TYPE(uint, ulong)
#define SIGNED_WORD PER_TYPE(int, long)
#define AS_REAL(x) PER_TYPE(as_float(x), as_double(x))
#define AS_WORD(x) PER_TYPE(as_uint(x), as_ulong(x))

// A constant of the type.
#define LIT(x) ((REAL)(x))

#define WORD_WIDTH PER_TYPE(32, 64)
#define FRACTION_WIDTH PER_TYPE(23, 52)
#define EXPONENT_BIAS PER_TYPE(127, 1023)

#define SIGN_FIELD PER_TYPE(0x80000000u, 0x8000000000000000ul)
#define EXPONENT_FIELD PER_TYPE(0x7f800000u, 0x7ff0000000000000ul)
#define FRACTION_FIELD PER_TYPE(0x007fffffu, 0x000ffffffffffffful)
#define WORD_OF_ONE PER_TYPE(0x3f800000u, 0x3ff0000000000000ul)

#define REAL_INFINITY LIT(INFINITY)
#define REAL_NAN LIT(NAN)
#define SMALLEST_NORMAL PER_TYPE(0x1p-126f, 0x1p-1022)
#define REAL_EPSILON PER_TYPE(0x1p-23f, 0x1p-52)

// Adding this to a small positive number rounds it to an integer, which is left in the sum's low
// bits. That spares conversions, which AVX2 lacks for 64-bit integers.
#define ROUNDER PER_TYPE(0x1p23f, 0x1p52)
