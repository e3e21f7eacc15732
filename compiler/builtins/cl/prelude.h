// Lists of types and widths, and facts about each type, for the macros that write out overloads.

#define ELEMENTWISE __attribute__((elementwise))
#define ELEMENTWISE_OR_SCALAR(...) __attribute__((elementwise(__VA_ARGS__)))
#define ELEMENTWISE_MASK __attribute__((elementwise_mask))
#define ELEMENTWISE_NAMED __attribute__((elementwise_named))

// Pastes after expanding.
#define JOIN(a, b) JOIN_EXPANDED(a, b)
#define JOIN_EXPANDED(a, b) a##b
// `UNWRAP (a, b)` is `a, b`: a list passed as one argument.
#define UNWRAP(...) __VA_ARGS__

#define EACH_SIGNED(M) M(char) M(short) M(int) M(long)
#define EACH_UNSIGNED(M) M(uchar) M(ushort) M(uint) M(ulong)
#define EACH_INTEGER(M) EACH_SIGNED(M) EACH_UNSIGNED(M)
#define EACH_FLOAT(M) M(half) M(float) M(double)
#define EACH_TYPE(M) EACH_INTEGER(M) EACH_FLOAT(M)
#define EACH_WIDTH(M, ...) M(2, __VA_ARGS__) M(3, __VA_ARGS__) M(4, __VA_ARGS__) M(8, __VA_ARGS__) M(16, __VA_ARGS__)

// Each row: the signed and the unsigned integer of the type's size, then its least and greatest finite value.
#define FACTS_char char, uchar, CHAR_MIN, CHAR_MAX
#define FACTS_uchar char, uchar, 0, UCHAR_MAX
#define FACTS_short short, ushort, SHRT_MIN, SHRT_MAX
#define FACTS_ushort short, ushort, 0, USHRT_MAX
#define FACTS_int int, uint, INT_MIN, INT_MAX
#define FACTS_uint int, uint, 0, UINT_MAX
#define FACTS_long long, ulong, LONG_MIN, LONG_MAX
#define FACTS_ulong long, ulong, 0, ULONG_MAX
#define FACTS_half short, ushort, -HALF_MAX, HALF_MAX
#define FACTS_float int, uint, -FLT_MAX, FLT_MAX
#define FACTS_double long, ulong, -DBL_MAX, DBL_MAX

#define FACT(column, ...) column(__VA_ARGS__)
#define SIGNED_COLUMN(s, u, least, greatest) s
#define UNSIGNED_COLUMN(s, u, least, greatest) u
#define LEAST_COLUMN(s, u, least, greatest) least
#define GREATEST_COLUMN(s, u, least, greatest) greatest

#define SIGNED_OF(T) FACT(SIGNED_COLUMN, FACTS_##T)
#define UNSIGNED_OF(T) FACT(UNSIGNED_COLUMN, FACTS_##T)
#define LEAST_OF(T) ((T)FACT(LEAST_COLUMN, FACTS_##T))
#define GREATEST_OF(T) ((T)FACT(GREATEST_COLUMN, FACTS_##T))
#define WIDTH_OF(T) (8 * (int)sizeof(T))

// The bits of a scalar of type T, as an integer.
#define AS_SIGNED(T, x) JOIN(as_, SIGNED_OF(T))(x)
#define AS_UNSIGNED(T, x) JOIN(as_, UNSIGNED_OF(T))(x)
