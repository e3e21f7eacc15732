// Clang's `__builtin_elementwise_` and `__builtin_reduce_` families.

#define LANEWISE_1(T, name, function) ELEMENTWISE T __builtin_elementwise_##name(T x) { return function(x); }
#define LANEWISE_2(T, name, function) ELEMENTWISE T __builtin_elementwise_##name(T x, T y) { return function(x, y); }
#define SAME_1(T, name) LANEWISE_1(T, name, name)
#define SAME_2(T, name) LANEWISE_2(T, name, name)

#define REDUCTIONS(T, name, combine)                                                                                   \
    T __builtin_reduce_##name(T##2 x) { return combine(x.x, x.y); }                                                    \
    T __builtin_reduce_##name(T##3 x) { return combine(__builtin_reduce_##name(x.xy), x.z); }                          \
    T __builtin_reduce_##name(T##4 x) { return __builtin_reduce_##name(combine(x.lo, x.hi)); }                         \
    T __builtin_reduce_##name(T##8 x) { return __builtin_reduce_##name(combine(x.lo, x.hi)); }                         \
    T __builtin_reduce_##name(T##16 x) { return __builtin_reduce_##name(combine(x.lo, x.hi)); }

#define CLANG_INTEGER(T)                                                                                               \
    SAME_1(T, abs) SAME_1(T, popcount) LANEWISE_1(T, bitreverse, bit_reverse)                                          \
    SAME_2(T, min) SAME_2(T, max) SAME_2(T, add_sat) SAME_2(T, sub_sat)                                                \
    REDUCTIONS(T, add, SUM_OF) REDUCTIONS(T, mul, PRODUCT_OF) REDUCTIONS(T, min, min) REDUCTIONS(T, max, max)          \
    REDUCTIONS(T, and, AND_OF) REDUCTIONS(T, or, OR_OF) REDUCTIONS(T, xor, XOR_OF)
EACH_INTEGER(CLANG_INTEGER)

#define CLANG_FLOAT(T)                                                                                                 \
    LANEWISE_1(T, abs, fabs) LANEWISE_1(T, roundeven, rint) LANEWISE_1(T, nearbyint, rint)                             \
    SAME_1(T, ceil) SAME_1(T, floor) SAME_1(T, trunc) SAME_1(T, round) SAME_1(T, rint) SAME_1(T, sqrt)                 \
    SAME_1(T, sin) SAME_1(T, cos) SAME_1(T, tan) SAME_1(T, asin) SAME_1(T, acos) SAME_1(T, atan)                       \
    SAME_1(T, sinh) SAME_1(T, cosh) SAME_1(T, tanh)                                                                    \
    SAME_1(T, exp) SAME_1(T, exp2) SAME_1(T, exp10) SAME_1(T, log) SAME_1(T, log2) SAME_1(T, log10)                    \
    LANEWISE_2(T, min, fmin) LANEWISE_2(T, max, fmax) SAME_2(T, pow) SAME_2(T, copysign) SAME_2(T, atan2)              \
    SAME_2(T, fmod)                                                                                                    \
    ELEMENTWISE T __builtin_elementwise_fma(T a, T b, T c) { return fma(a, b, c); }                                    \
    REDUCTIONS(T, min, fmin) REDUCTIONS(T, max, fmax)
EACH_FLOAT(CLANG_FLOAT)
