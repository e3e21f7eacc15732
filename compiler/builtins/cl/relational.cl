// Relational functions.

#define FLOAT_RELATIONS(T, SMALLEST_NORMAL)                                                                            \
    ELEMENTWISE_MASK int isequal(T x, T y) { return x == y; }                                                          \
    ELEMENTWISE_MASK int isnotequal(T x, T y) { return x != y; }                                                       \
    ELEMENTWISE_MASK int isgreater(T x, T y) { return x > y; }                                                         \
    ELEMENTWISE_MASK int isgreaterequal(T x, T y) { return x >= y; }                                                   \
    ELEMENTWISE_MASK int isless(T x, T y) { return x < y; }                                                            \
    ELEMENTWISE_MASK int islessequal(T x, T y) { return x <= y; }                                                      \
    ELEMENTWISE_MASK int islessgreater(T x, T y) { return (x < y) | (x > y); }                                         \
    ELEMENTWISE_MASK int isordered(T x, T y) { return (x == x) & (y == y); }                                           \
    ELEMENTWISE_MASK int isunordered(T x, T y) { return (x != x) | (y != y); }                                         \
    ELEMENTWISE_MASK int isnan(T x) { return x != x; }                                                                 \
    ELEMENTWISE_MASK int isinf(T x) { return __oxcl_fabs(x) > GREATEST_OF(T); }                                        \
    ELEMENTWISE_MASK int isfinite(T x) { return __oxcl_fabs(x) <= GREATEST_OF(T); }                                    \
    ELEMENTWISE_MASK int isnormal(T x) { return (__oxcl_fabs(x) >= SMALLEST_NORMAL) & isfinite(x); }                   \
    ELEMENTWISE_MASK int signbit(T x) { return AS_SIGNED(T, x) < 0; }
FLOAT_RELATIONS(half, HALF_MIN)
FLOAT_RELATIONS(float, FLT_MIN)
FLOAT_RELATIONS(double, DBL_MIN)

#define SIGN_TEST(name, T, combine)                                                                                    \
    int name(T x) { return x < 0; }                                                                                    \
    int name(T##2 v) { return (v.x combine v.y) < 0; }                                                                 \
    int name(T##3 v) { return (v.x combine v.y combine v.z) < 0; }                                                     \
    int name(T##4 v) { return name(v.lo combine v.hi); }                                                               \
    int name(T##8 v) { return name(v.lo combine v.hi); }                                                               \
    int name(T##16 v) { return name(v.lo combine v.hi); }
#define ANY_AND_ALL(T) SIGN_TEST(any, T, |) SIGN_TEST(all, T, &)
EACH_SIGNED(ANY_AND_ALL)

// A scalar condition is tested against zero and a vector's by its top bits, just as the operator does.
#define SELECT_BY(N, T, CONDITION) T##N select(T##N a, T##N b, JOIN(CONDITION, N) c) { return c ? b : a; }
#define SELECT(N, T) SELECT_BY(N, T, SIGNED_OF(T)) SELECT_BY(N, T, UNSIGNED_OF(T))

#define SELECTIONS(T)                                                                                                  \
    SELECT(, T)                                                                                                        \
    EACH_WIDTH(SELECT, T)                                                                                              \
    ELEMENTWISE T bitselect(T a, T b, T c) {                                                                           \
        UNSIGNED_OF(T) x = AS_UNSIGNED(T, a), y = AS_UNSIGNED(T, b), mask = AS_UNSIGNED(T, c);                         \
        return as_##T((UNSIGNED_OF(T))(x ^ ((x ^ y) & mask)));                                                         \
    }
EACH_TYPE(SELECTIONS)
