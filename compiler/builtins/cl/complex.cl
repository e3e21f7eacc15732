// The product and the quotient of `_Complex` numbers, whose parts come as two lanes.

// An infinite number counts as a unit in its direction, and a NaN beside it as zero.
#define COMPLEX(T)                                                                                                     \
    static T##2 direction(T##2 z) { return copysign(isinf(z) ? (T##2)1 : (T##2)0, z); }                                \
    static T##2 without_nan(T##2 z) { return isnan(z) ? copysign((T##2)0, z) : z; }                                    \
    static T##2 plain_product(T##2 a, T##2 b) { return (T##2)(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x); }         \
    T##2 __complex_product(T##2 a, T##2 b) {                                                                           \
        T##2 product = plain_product(a, b);                                                                            \
        if (!all(isnan(product)) || !any(isinf(a) | isinf(b))) return product;                                         \
        a = any(isinf(a)) ? direction(a) : without_nan(a);                                                             \
        return (T)INFINITY * plain_product(a, any(isinf(b)) ? direction(b) : without_nan(b));                          \
    }                                                                                                                  \
    T##2 __complex_quotient(T##2 a, T##2 b) {                                                                          \
        T largest = fmax(fabs(b.x), fabs(b.y));                                                                        \
        int scale = largest > 0 && isfinite(largest) ? ilogb(largest) : 0;                                             \
        T##2 conjugate = ldexp((T##2)(b.x, -b.y), -scale);                                                             \
        T norm = conjugate.x * conjugate.x + conjugate.y * conjugate.y;                                                \
        T##2 quotient = ldexp(plain_product(a, conjugate) / norm, -scale);                                             \
        if (!all(isnan(quotient))) return quotient;                                                                    \
        if (norm == 0) return copysign((T)INFINITY, b.x) * a;                                                          \
        if (any(isinf(a)) && all(isfinite(b))) return (T)INFINITY * plain_product(direction(a), conjugate);            \
        return any(isinf(b)) && all(isfinite(a)) ? (T)0 * plain_product(a, direction(conjugate)) : quotient;           \
    }
EACH_FLOAT(COMPLEX)
